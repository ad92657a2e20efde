// vitest runs this before each of a project's test files.
process[Symbol.for('evaluator.vitest')]?.(globalThis);
