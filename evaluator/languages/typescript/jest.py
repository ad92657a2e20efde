"""TypeScript, with jest, as in Exercism's track: Babel removes the types and doesn't check them."""

from evaluator.languages.javascript.jest import Jest


class TypeScriptJest(Jest):
    def test_sources(self, *patterns: str) -> dict[str, str]:
        typed = (p.removesuffix(".js") + suffix for p in patterns for suffix in (".ts", ".tsx"))
        return super().test_sources(*patterns, *typed)
