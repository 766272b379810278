#include "launch/call_sites.hpp"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "tests/support/command.hpp"
#include "tests/support/temporary_folder.hpp"

namespace mpiemu::launch {
namespace {

using testing::ElementsAre;
using testing::MatchesRegex;

// Prints where it is called from, as a run records a site.
constexpr const char* marker = R"(
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
void mark(void) {
  char* caller = __builtin_return_address(0);
  Dl_info symbol;
  struct link_map* module;
  dladdr1(caller, &symbol, (void**)&module, RTLD_DL_LINKMAP);
  printf("%lu\n", (unsigned long)caller - module->l_addr - 1);
})";

constexpr const char* c_program = R"(void mark(void);
static inline __attribute__((always_inline)) void inlined(void) { mark(); }
void f(void) { mark(); }
int main(void) {
  mark();
  inlined();
  f();
})";

constexpr const char* cpp_program = R"(extern "C" void mark();
namespace app {
struct Grid {
  void exchange(int, double) { mark(); }
  __attribute__((always_inline)) void inlined(int) { mark(); }
};
static void local(int) { mark(); }
}
int main() {
  app::Grid().exchange(1, 2);
  app::Grid().inlined(1);
  app::local(1);
})";

class CallSites : public testing::Test {
 protected:
  CallSites() {
    folder.write("mark.c", marker);
    folder.write("a.c", c_program);
    folder.write("b.cpp", cpp_program);
    run("cc -c mark.c");
  }

  std::string run(const std::string& command) {
    const tests::Outcome outcome = tests::run_command("cd " + folder.path() + " && " + command);
    EXPECT_EQ(outcome.status, 0) << command << ": " << outcome.err;
    return outcome.out;
  }
  std::vector<std::string> places_after(const std::string& build) {
    std::istringstream offsets(run(build + " && ./a.out"));
    std::vector<observe::Details::Site> sites;
    for (Address offset = 0; offsets >> offset;) sites.push_back({.module = folder.path("a.out"), .offset = offset});
    return describe_sites(sites);
  }

  static auto with_lines() { return ElementsAre("main, a.c:5", "inlined, a.c:2", "f, a.c:3"); }
  static auto at_offset(const std::string& function) { return MatchesRegex(function + ", 0x[0-9a-f]+"); }
  static auto without_lines() { return ElementsAre(at_offset("main"), at_offset("main"), at_offset("f")); }

  tests::TemporaryFolder folder;
};

TEST_F(CallSites, HaveTheInnermostFunctionAndItsLineWithDebuggingInformation) {
  EXPECT_THAT(places_after("cc -g \"$PWD/a.c\" mark.o"), with_lines());
  EXPECT_THAT(places_after("cc -g -no-pie a.c mark.o"), with_lines());
  EXPECT_THAT(places_after("cc -g a.c mark.o && objcopy --remove-section=.debug_aranges a.out"), with_lines());
}

TEST_F(CallSites, HaveASymbolAndAnOffsetWithout) {
  EXPECT_THAT(places_after("cc a.c mark.o"), without_lines());
  EXPECT_THAT(places_after("cc -s a.c mark.o"), testing::AllOf(testing::SizeIs(3), testing::Each(at_offset("[?][?]"))));
}

TEST_F(CallSites, AreDemangledWithTheirScopeAndWithoutParameters) {
  EXPECT_THAT(places_after("c++ -g b.cpp mark.o"),
              ElementsAre("app::Grid::exchange, b.cpp:4", "app::Grid::inlined, b.cpp:5", "app::local, b.cpp:7"));
  EXPECT_THAT(places_after("c++ b.cpp mark.o"),
              ElementsAre(at_offset("app::Grid::exchange"), at_offset("main"), at_offset("app::local")));
}

TEST_F(CallSites, FollowALinkToDebuggingInformationUnlessItIsOfAnotherBuild) {
  EXPECT_THAT(places_after("cc -g a.c mark.o && objcopy --only-keep-debug a.out a.debug && "
                           "objcopy --strip-debug --add-gnu-debuglink=a.debug a.out"),
              with_lines());
  EXPECT_THAT(places_after("mkdir .debug && mv a.debug .debug"), with_lines());
  EXPECT_THAT(places_after("cc -g -O1 a.c mark.o -o .debug/a.debug"), without_lines());
}

// The server is a folder. A client that asked it would make its cache, and find the lines.
TEST_F(CallSites, AreNotSoughtOnDebuginfodServers) {
  setenv("DEBUGINFOD_URLS", ("file://" + folder.path("server")).c_str(), 1);
  setenv("DEBUGINFOD_CACHE_PATH", folder.path("cache").c_str(), 1);
  EXPECT_THAT(places_after("cc -g -Wl,--build-id=0x0123456789abcdef a.c mark.o && "
                           "install -D a.out server/buildid/0123456789abcdef/debuginfo && strip --strip-debug a.out"),
              without_lines());
  EXPECT_FALSE(std::filesystem::exists(folder.path("cache")));
  unsetenv("DEBUGINFOD_URLS");
  unsetenv("DEBUGINFOD_CACHE_PATH");
}

TEST_F(CallSites, InAFileThatIsGoneKeepTheirOffsets) {
  EXPECT_THAT(describe_sites({{.module = folder.path("gone"), .offset = 0x1234}}), ElementsAre("??, 0x1234"));
}

}  // namespace
}  // namespace mpiemu::launch
