// Each rank changes its state, lets the others run, and then expects to find it as a process would.
// usage: private_state -a -b VALUE
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "check.h"

namespace {

int me = -1;
int size = 0;
int initialised = 7;
int large[1 << 18];  // too large to be swapped by copying
thread_local int per_thread = 3;
std::vector<int> constructed(4, 9);

void let_others_run() { MPI_Barrier(WORLD); }

void check_globals() {
  static std::string local = "rank";
  initialised += me;
  per_thread += me;
  constructed.push_back(me);
  local += std::to_string(me);
  let_others_run();
  CHECK(initialised == 7 + me && per_thread == 3 + me);
  CHECK(constructed.size() == 5 && constructed.back() == me && local == "rank" + std::to_string(me));
}

void check_buffers() {
  const int half = std::size(large) / 2;
  const int left = (me + size - 1) % size;
  std::fill_n(large, half, me);
  MPI_Sendrecv(large, half, MPI_INT, (me + 1) % size, 0, large + half, half, MPI_INT, left, 0, WORLD,
               MPI_STATUS_IGNORE);
  CHECK(large[half - 1] == me && large[half] == left && large[2 * half - 1] == left);
  per_thread = 1;
  MPI_Allreduce(&per_thread, &initialised, 1, MPI_INT, MPI_SUM, WORLD);
  CHECK(initialised == size);
}

void check_exceptions() {
  try {
    try {
      throw std::runtime_error(std::to_string(me));
    } catch (...) {
      let_others_run();
      throw;
    }
  } catch (const std::runtime_error& error) {
    CHECK(error.what() == std::to_string(me));
  }
}

void check_libc(int argc, char** argv) {
  std::srand(me + 2);
  const int first = std::rand();
  std::srand(me + 2);
  srand48(me);
  const double first48 = drand48();
  srand48(me);
  std::string words = std::to_string(me) + " second" + std::to_string(me);
  CHECK(std::strtok(words.data(), " ") == std::to_string(me));
  CHECK(getopt(argc, argv, "ab:") == 'a');
  setenv("WHO", std::to_string(me).c_str(), 1);
  let_others_run();
  CHECK(std::rand() == first && drand48() == first48);
  CHECK(std::strtok(nullptr, " ") == "second" + std::to_string(me));
  CHECK(getopt(argc, argv, "ab:") == 'b' && std::strcmp(optarg, "VALUE") == 0);
  CHECK(std::getenv("WHO") == std::to_string(me));
  errno = 1000 + me;
  usleep(10);
  CHECK(errno == 1000 + me);
}

void check_streams() {
  std::cout.precision(me + 1);
  let_others_run();
  CHECK(std::cout.precision() == me + 1);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &size);
  check_globals();
  check_buffers();
  check_exceptions();
  check_libc(argc, argv);
  check_streams();
  return finish();
}
