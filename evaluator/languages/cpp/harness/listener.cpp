// Appended to the file that holds Catch2's main: a reporter that writes a signed report (see
// reports.py). It builds under the exercise's own flags, so it keeps to C++11 and warns of nothing.
#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace {
namespace evaluator {
char key[64];
int report = -1;

void openReport(int, char**, char** variables) {
    for (; *variables; ++variables) {
        if (!std::strncmp(*variables, "EVALUATOR_REPORT=", 17)) {
            report = open(*variables + 17, O_WRONLY | O_APPEND | O_CLOEXEC);
        } else if (!std::strncmp(*variables, "EVALUATOR_KEY=", 14)) {
            const int file = open(*variables + 14, O_RDONLY);
            if (read(file, key, sizeof key) > 0) unlink(*variables + 14);
            close(file);
        }
    }
}

// This runs before any constructor of the solution.
__attribute__((used, section(".preinit_array"))) void (*opening)(int, char**, char**) = openReport;

using Word = std::uint32_t;
Word turn(Word x, int by) { return x >> by | x << (32 - by); }
Word fraction(double root) { return static_cast<Word>((root - std::floor(root)) * 4294967296.0); }

// FIPS 180-4. Its constants are the fractions of the roots of the first primes.
std::string sha256(std::string bytes) {
    static std::vector<Word> first, rounds;
    for (int n = 2, d = 2; rounds.size() < 64; ++n, d = 2) {
        while (n % d) ++d;
        if (d == n) rounds.push_back(fraction(std::cbrt(n)));
        if (d == n && first.size() < 8) first.push_back(fraction(std::sqrt(n)));
    }
    const std::uint64_t bits = bytes.size() * 8;
    bytes += '\x80';
    bytes.append((120 - bytes.size() % 64) % 64, '\0');
    for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(bits >> shift);
    std::vector<Word> state = first;
    for (std::size_t block = 0; block < bytes.size(); block += 64) {
        Word w[64] = {}, v[8];
        std::memcpy(v, state.data(), sizeof v);
        for (std::size_t i = 0; i < 64; ++i) w[i / 4] = w[i / 4] << 8 | static_cast<unsigned char>(bytes[block + i]);
        for (std::size_t i = 16; i < 64; ++i) {
            const Word x = w[i - 15], y = w[i - 2];
            w[i] = w[i - 16] + (turn(x, 7) ^ turn(x, 18) ^ x >> 3) + w[i - 7] + (turn(y, 17) ^ turn(y, 19) ^ y >> 10);
        }
        for (std::size_t i = 0; i < 64; ++i) {
            const Word a = v[0], e = v[4];
            const Word one = v[7] + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & v[5]) ^ (~e & v[6])) + rounds[i] + w[i];
            const Word two = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & v[1]) ^ (a & v[2]) ^ (v[1] & v[2]));
            std::memmove(v + 1, v, 7 * sizeof a);
            v[0] = one + two;
            v[4] += one;
        }
        for (std::size_t i = 0; i < 8; ++i) state[i] += v[i];
    }
    std::string digest;
    for (Word word : state) {
        for (int shift = 24; shift >= 0; shift -= 8) digest += static_cast<char>(word >> shift);
    }
    return digest;
}

std::string keyed(int pad, const std::string& text) {
    std::string start;
    for (char c : key) start += static_cast<char>(c ^ pad);
    return sha256(start + text);
}

std::string quoted(const std::string& text) {
    std::string json = "\"";
    for (char c : text.substr(0, 20000)) {
        if (c == '"' || c == '\\' || c == '\n') json += '\\';
        json += c == '\n' ? 'n' : c == '\0' ? ' ' : c;
    }
    return json + '"';
}

void record(const std::string& name, const std::string& outcome, const std::string& message) {
    static int number = 0;
    const std::string text = std::to_string(number++) + " [" + evaluator::quoted(name) + ",\"" + outcome + "\"," + evaluator::quoted(message) + "]";
    std::string line;
    for (char c : keyed(0x5c, keyed(0x36, text))) {
        line += "0123456789abcdef"[c >> 4 & 15];
        line += "0123456789abcdef"[c & 15];
    }
    line += " " + text + "\n";
    if (write(report, line.data(), line.size()) < 0) _exit(1);
}
}  // namespace evaluator

struct EvaluatorReporter : Catch::TestEventListenerBase {
    using TestEventListenerBase::TestEventListenerBase;

    std::string message;

    static std::string getDescription() { return "A signed report"; }

    void testCaseStarting(const Catch::TestCaseInfo& test) override {
        evaluator::record(test.name, "started", "");
    }

    bool assertionEnded(const Catch::AssertionStats& stats) override {
        const auto& result = stats.assertionResult;
        if (result.isOk() || message.size() > 20000) return true;
        const auto where = result.getSourceInfo();
        message += std::string(where.file) + ":" + std::to_string(where.line) + ": ";
        message += result.getExpressionInMacro() + "\n";
        for (std::size_t i = 1; i < m_sectionStack.size(); ++i) message += "  in section: " + m_sectionStack[i].name + "\n";
        if (result.hasExpandedExpression()) message += "  which is: " + result.getExpandedExpression() + "\n";
        if (result.getResultType() == Catch::ResultWas::DidntThrowException) message += "  nothing was thrown\n";
        if (result.getResultType() == Catch::ResultWas::ThrewException) message += "  threw an exception\n";
        for (const auto& note : stats.infoMessages) message += "  " + note.message + "\n";
        return true;
    }

    void testCaseEnded(const Catch::TestCaseStats& stats) override {
        const bool passed = stats.totals.assertions.allOk() && message.empty();
        evaluator::record(stats.testInfo.name, passed ? "passed" : "failed", message);
        message.clear();
    }
};
}  // namespace

CATCH_REGISTER_REPORTER("evaluator", EvaluatorReporter)
