# Runs the test files that are named, or all, and writes JUnit XML, which Minitest alone does not.
require "minitest/autorun"

class JUnitReporter < Minitest::StatisticsReporter
  def record(result)
    tag = result.skipped? ? "skipped" : "failure"
    inner = result.passed? ? "" : "<#{tag}>#{result.to_s.encode(xml: :text)}</#{tag}>"
    name = "#{result.klass}.#{result.name}".encode(xml: :attr)
    (@cases ||= []) << "<testcase name=#{name}>#{inner}</testcase>"
  end

  def report = File.write("report.xml", "<testsuite>#{@cases&.join}</testsuite>")
end

def Minitest.plugin_junit_init(_options) = reporter << JUnitReporter.new
Minitest.extensions << "junit"

files = ARGV.empty? ? Dir["test/**/{*_test,test_*}.rb"] : ARGV.dup
ARGV.replace(%w[--seed 1])
files.sort.each { |file| require "./#{file}" }
