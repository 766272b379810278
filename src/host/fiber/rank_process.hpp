#pragma once

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "port/port.hpp"

namespace mpiemu::host::fiber {

// The C library's variables that a program may change.
struct LibcVariables {
  char** environment;
  std::array<std::FILE*, 3> streams;
  char* option_argument;
  std::array<int, 3> option_numbers;
};

// What the C library hides in its own statics. A rank gets it when it first needs any of it.
struct HiddenState {
  HiddenState();

  random_data random{};
  std::array<char, 128> random_table{};
  char* random_table_in_use = random_table.data();
  drand48_data random48{};
  char* next_token = nullptr;
  std::tm broken_down_time{};
  std::array<char, 64> time_text{};
  std::vector<char*> environment;
  std::string working_directory;  // empty until the rank changes it

  // Enough to repeat this rank's calls of getopt.
  char* const* scanned = nullptr;
  std::vector<char*> before_scanning;
  std::vector<int> scan_positions;

  std::array<std::string, 2> unfinished_lines;  // of standard output and error
  std::array<int, 2> descriptors{1, 2};         // where those go
};

// What would be a rank's process.
struct RankProcess {
  port::Port* port = nullptr;
  LibcVariables variables{};  // while another rank's are in place
  std::unique_ptr<HiddenState> hidden_state;
  std::vector<std::function<void(int status)>> exit_handlers;

  HiddenState& hidden() {
    if (!hidden_state) hidden_state = std::make_unique<HiddenState>();
    return *hidden_state;
  }
};

// The rank whose code is running. It is null in the simulator, and in a program that is not MPI's.
extern thread_local constinit RankProcess* running;

// By anyone, where compute is measured.
extern constinit Count blocks_freed;

// The C library's own version of a function that this library replaces.
#define MPIEMU_REAL(function)                                                                      \
  ([] {                                                                                            \
    static const auto real = reinterpret_cast<decltype(&::function)>(dlsym(RTLD_NEXT, #function)); \
    return real;                                                                                   \
  }())

}  // namespace mpiemu::host::fiber
