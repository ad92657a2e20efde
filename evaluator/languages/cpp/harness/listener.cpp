// Appended to the file that holds Catch2's main: writes one JSON line for each test case.
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {
struct EvaluatorListener : Catch::TestEventListenerBase {
    using TestEventListenerBase::TestEventListenerBase;

    std::string message;

    static std::string quoted(const std::string& text) {
        std::string json = "\"";
        for (char c : text.substr(0, 20000)) {
            if (c == '"' || c == '\\' || c == '\n') json += '\\';
            json += c == '\n' ? 'n' : c == '\0' ? ' ' : c;
        }
        return json + '"';
    }

    bool assertionEnded(const Catch::AssertionStats& stats) override {
        const auto& result = stats.assertionResult;
        if (result.isOk() || message.size() > 20000) return true;
        const auto where = result.getSourceInfo();
        message += std::string(where.file) + ":" + std::to_string(where.line) + ": ";
        message += result.getExpressionInMacro() + "\n";
        if (result.hasExpandedExpression()) message += "  which is: " + result.getExpandedExpression() + "\n";
        if (result.getResultType() == Catch::ResultWas::DidntThrowException) message += "  nothing was thrown\n";
        if (result.getResultType() == Catch::ResultWas::ThrewException) message += "  threw an exception\n";
        for (const auto& note : stats.infoMessages) message += "  " + note.message + "\n";
        return true;
    }

    void testCaseEnded(const Catch::TestCaseStats& stats) override {
        const char* path = std::getenv("EVALUATOR_REPORT");
        if (std::FILE* report = path ? std::fopen(path, "a") : nullptr) {
            const bool passed = stats.totals.assertions.allOk() && message.empty();
            std::fprintf(report, "[%s,\"%s\",%s]\n", quoted(stats.testInfo.name).c_str(),
                         passed ? "passed" : "failed", quoted(message).c_str());
            std::fclose(report);
        }
        message.clear();
    }
};
}  // namespace

CATCH_REGISTER_LISTENER(EvaluatorListener)
