#include "targets/fork_server/fork_server.h"

#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

/// A shell keeps the process id with which it started, and reads the commands of each run from its input.
constexpr const char* kSourceInput = "read -r line <test.mlir && eval \"$line\"";

targets::Exit serve(targets::ForkServer& server, std::string_view line, int seconds = 300) {
  const TempFolder folder;
  folder.write(targets::kServedInput, fmt::format("{}\n", line));
  return server.run({"shell", std::chrono::seconds(seconds), folder, [](auto text) { return std::string(text); }});
}

TEST(ForkServer, StartsItsProgramOnceAndKeepsTheRunsApart) {
  targets::ForkServer server({"/bin/bash", "-c", kSourceInput}, {});
  const targets::Exit first = serve(server, "left=over; echo $$; exit 3");
  EXPECT_EQ(first.code, 3);
  EXPECT_EQ(serve(server, "echo $$$left").printed, first.printed);
}

TEST(ForkServer, OutlivesARunThatCrashesOrHangs) {
  targets::ForkServer server({"/bin/bash", "-c", kSourceInput}, {});
  const std::string id = serve(server, "echo $$").printed;
  EXPECT_FAILS(kCrash, "SIGSEGV", serve(server, "kill -SEGV $BASHPID"));
  EXPECT_FAILS(kTimeout, "shell", serve(server, "while :; do :; done", 1));
  EXPECT_EQ(serve(server, "echo $$").printed, id);
}

TEST(ForkServer, StartsAScriptAnewForEachRun) {
  const TempFolder folder;
  const std::filesystem::path script = folder.write("script", fmt::format("#!/bin/bash\n{}\n", kSourceInput));
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  targets::ForkServer server({script}, {});
  EXPECT_NE(serve(server, "echo $$").printed, serve(server, "echo $$").printed);
}

}  // namespace
}  // namespace tosafuzz::test
