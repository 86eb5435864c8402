// What is read from a compiler's symbols and from its last words. The samples are from GCC 12, glibc 2.36 and
// Python 3.11.

#include "targets/evidence/crash_reports.h"
#include "targets/evidence/symbols.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

std::pair<std::string, std::string> report_in(std::string_view printed) {
  targets::CodeTrace trace;
  read_report(printed, trace);
  return {trace.caught_by, trace.report};
}

TEST(Evidence, NamesLoseTheirTypesAndParameters) {
  for (const auto& [demangled, name] : std::to_array<std::pair<const char*, const char*>>({
           {"main", "main"},
           {"regor::Kernel::Kernel(Point2<int>, regor::Margin const&)", "regor::Kernel::Kernel"},
           {"void Shape::Init<false>(int, int)", "Shape::Init"},
           {"std::pair<int, void (*)(int)> a::b<c<int> >::get[abi:cxx11]() const", "a::b::get"},
           {"regor::(anonymous namespace)::Split(int)", "regor::Split"},
           {"regor::Pass::Run(int)::{lambda(int)#1}::operator()(int) const", "regor::Pass::Run"},
           {"Shape::operator[](int) const", "Shape::operator[]"},
           {"Shape::operator<(Shape const&) const", "Shape::operator<"},
           {"Hash::operator()(int) const", "Hash::operator()"},
           {"operator_count(int)", "operator_count"},
       })) {
    EXPECT_EQ(targets::short_name(demangled), name);
  }
}

TEST(Evidence, EachCheckIsToldByItsReport) {
  EXPECT_EQ(
      report_in("python3: compiler/a.cpp:12: int f(T) [with T = int]: Assertion `n > 0 && \"no: size\"' failed.\n"),
      std::pair(std::string("assertion"), std::string("Assertion `n > 0 && \"no: size\"' failed")));
  EXPECT_EQ(report_in("/usr/include/c++/12/array:208: T& at(size_t): Assertion '__n < this->size()' failed.\n").second,
            "Assertion '__n < this->size()' failed");
  EXPECT_EQ(report_in("a.c:3:5: runtime error: load of misaligned address 0x55d3c1 for type 'int'\n").second,
            "UndefinedBehaviorSanitizer: load of misaligned address ... for type 'int'");
  EXPECT_EQ(report_in("==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x6\n"
                      "SUMMARY: AddressSanitizer: heap-use-after-free (/a/b+0x11)\n==7==ABORTING\n")
                .second,
            "AddressSanitizer: heap-use-after-free");
  EXPECT_EQ(report_in("Assertion of the user: nothing failed.\nSegmentation fault\n").first, "");
}

TEST(Evidence, OnlyTheLastTracebackCounts) {
  const targets::Frames frames = targets::python_frames(
      "Traceback (most recent call last):\n  File \"/a/b/first.py\", line 1, in early\nKeyError: 1\n\n"
      "During handling of the above exception, another exception occurred:\n\n"
      "Traceback (most recent call last):\n  File \"<string>\", line 9, in run\n"
      "  File \"/home/me/my, \"tool\"/main.py\", line 20, in <module>\n    lower()\n"
      "  File \"/home/me/passes/lower.py\", line 7, in lower\n    assert False\nAssertionError\n");
  EXPECT_EQ(frames, (targets::Frames{{"lower", "passes/lower.py", 7}, {"<module>", "my, \"tool\"/main.py", 20}}));
}

}  // namespace
}  // namespace tosafuzz::test
