package harness

// The testing package reports to whatever os.Stdout is once the flags have been parsed. The flag
// below points that at a file, after every init function has run, and the first test points it
// back. So nothing that a solution prints can end up in the report.

import (
	evaluatorFlag "flag"
	evaluatorOS "os"
	evaluatorTesting "testing"
)

var evaluatorStdout, evaluatorStderr = evaluatorOS.Stdout, evaluatorOS.Stderr

func init() {
	evaluatorFlag.Func("evaluator.report", "where to report", func(path string) (err error) {
		evaluatorOS.Stdout, err = evaluatorOS.Create(path)
		return err
	})
}

func TestEvaluatorHook(*evaluatorTesting.T) {
	evaluatorOS.Stdout, evaluatorOS.Stderr = evaluatorStdout, evaluatorStderr
}
