// Small scenes, good and bad, whose output and exit status the tests look at.
// usage: behaviour SCENE
#include <sys/time.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

namespace {

int me = 0;
int size = 0;
int number = 0;

void receive_from(int source, int tag) { MPI_Recv(&number, 1, MPI_INT, source, tag, WORLD, MPI_STATUS_IGNORE); }

int recurse(int depth) {
  volatile char frame[4096] = {};
  return depth == INT32_MAX ? 0 : recurse(depth + 1) + frame[depth % 4096];
}

void print_clocks() {
  const auto chrono_start = std::chrono::steady_clock::now();
  const double mpi_start = MPI_Wtime();
  const time_t calendar_start = time(nullptr);
  timeval before{}, after{};
  gettimeofday(&before, nullptr);
  sleep(1000);
  std::this_thread::sleep_for(std::chrono::seconds(234));
  gettimeofday(&after, nullptr);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - chrono_start;
  printf("%.3f %.3f %ld %ld\n", MPI_Wtime() - mpi_start, elapsed.count(), time(nullptr) - calendar_start,
         after.tv_sec - before.tv_sec);
}

void print_in_pieces() {
  printf("rank %d", me);
  MPI_Barrier(WORLD);
  std::cout << " says";
  MPI_Barrier(WORLD);
  printf(" hello\n");
}

void read_input() {
  const int items = scanf("%d", &number);
  printf("rank %d read %d\n", me, items == 1 ? number : -1);
}

void compute() {
  volatile double sum = 0;
  for (int i = 0; i < 20'000'000; ++i) sum = sum + i;
}

// Only thanks to buffering does this end.
void send_before_receiving() {
  MPI_Send(&me, 1, MPI_INT, 1 - me, 0, WORLD);
  receive_from(1 - me, 0);
}

void send_too_much() {
  const int two[2] = {};
  if (me == 0) MPI_Send(two, 2, MPI_INT, 1, 0, WORLD);
  if (me == 1) receive_from(0, 0);
}

void wait_on_the_clock() {
  const double start = MPI_Wtime();
  long reads = 0;
  while (MPI_Wtime() - start < 0.01) ++reads;
  printf("%ld\n", reads);
}

void cancel_a_send() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status;
  for (const bool has_arrived : {false, true}) {
    MPI_Issend(&me, 1, MPI_INT, 1 - me, 0, WORLD, &request);
    if (has_arrived) MPI_Barrier(WORLD);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &number);
    CHECK(number == 1);
  }
  MPI_Barrier(WORLD);
  MPI_Iprobe(1 - me, 0, WORLD, &number, &status);
  CHECK(number == 0);
}

// MPI forbids this, but real libraries have copied a few bytes by then, and real programs rely on it.
void reuse_a_small_buffer() {
  MPI_Request requests[2];
  for (number = 0; number < 2; ++number) MPI_Isend(&number, 1, MPI_INT, 1 - me, 0, WORLD, &requests[number]);
  for (const int expected : {0, 1}) {
    receive_from(1 - me, 0);
    CHECK(number == expected);
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

// Rank 0 says when the others are waiting for it, and never comes.
void keep_the_others_waiting() {
  if (me != 0) receive_from(0, 3);
  sleep(1);
  fprintf(stderr, "under way\n");
  for (;;) MPI_Barrier(MPI_COMM_SELF), usleep(1);
}

void look_for_shared_pages() {
  std::vector<char> large(std::size_t{40} << 20);
  volatile char* const bytes = large.data();
  MPI_Barrier(WORLD);
  bytes[0] = 1;
  puts(bytes[std::size_t{32} << 20] == 1 ? "shared" : "apart");
}

void exit_with_handler() {
  std::atexit([] { printf("bye %d\n", me); });
  MPI_Finalize();
  std::exit(me == 1 ? 5 : 0);
}

void throw_past_a_destructor() {
  struct Loud {
    ~Loud() { puts("unwound"); }
  } const loud;
  throw 1;
}

void add_pairs(void* in, void* inout, int* count, MPI_Datatype* /*type*/) {
  for (int at = 0; at < *count; ++at) static_cast<int*>(inout)[at] += static_cast<int*>(in)[at];
}

// The wait, its replies and the reduction's vectors are each far more than crosses to a process at once.
void hand_over_much() {
  constexpr int many = 50'000;
  std::vector<int> numbers(many);
  std::vector<MPI_Request> requests(many);
  for (int at = 0; at < many; ++at) {
    if (me == 0) MPI_Isend(&(numbers[at] = at), 1, MPI_INT, 1, 0, WORLD, &requests[at]);
    if (me == 1) MPI_Irecv(&numbers[at], 1, MPI_INT, 0, 0, WORLD, &requests[at]);
  }
  MPI_Waitall(many, requests.data(), MPI_STATUSES_IGNORE);
  MPI_Op sum = MPI_OP_NULL;
  MPI_Op_create(add_pairs, 1, &sum);
  MPI_Allreduce(MPI_IN_PLACE, numbers.data(), many, MPI_INT, sum, WORLD);
  for (int at = 0; at < many; ++at) CHECK(numbers[at] == 2 * at);
}

void reduce_with(MPI_User_function* function) {
  MPI_Op own = MPI_OP_NULL;
  MPI_Op_create(function, 1, &own);
  MPI_Allreduce(&me, &number, 1, MPI_INT, own, WORLD);
}

std::function<void()> on_rank_one(const std::function<void()>& action) {
  return [action] {
    if (me == 1) printf("so far so good");
    if (me == 1) action();
  };
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &size);
  const std::map<std::string, std::function<void()>> scenes = {
      {"clocks", print_clocks},
      {"pieces", print_in_pieces},
      {"input", read_input},
      {"compute", compute},
      {"buffering", send_before_receiving},
      {"truncate", send_too_much},
      {"exit", exit_with_handler},
      {"forever",
       [] {
         for (;;) MPI_Barrier(WORLD);
       }},
      {"waiting", wait_on_the_clock},
      {"cancel", cancel_a_send},
      {"reuse", reuse_a_small_buffer},
      {"late", keep_the_others_waiting},
      {"overlap", look_for_shared_pages},
      {"variable", [] { printf("%s\n", std::getenv("GREETING")); }},
      {"cycle", [] { receive_from((me + 1) % size, 7); }},
      {"absent", [] { me == 2 ? receive_from(0, 1) : void(MPI_Barrier(WORLD)); }},
      {"abort", on_rank_one([] { MPI_Abort(WORLD, 3); })},
      {"crash", on_rank_one([] { std::raise(SIGSEGV); })},
      {"overflow", on_rank_one([] { number = recurse(0); })},
      {"argument", on_rank_one([] { MPI_Send(&me, 1, MPI_INT, size, 0, WORLD); })},
      {"throw", on_rank_one(throw_past_a_destructor)},
      {"killed", on_rank_one([] { std::raise(SIGKILL); })},
      {"close",
       [] {
         closefrom(STDERR_FILENO + 1);
         for (int turn = 0; turn < 3; ++turn) compute(), MPI_Barrier(WORLD);
       }},
      {"leave", [] { reduce_with([](void*, void*, int*, MPI_Datatype*) { std::exit(5); }); }},
      {"much", hand_over_much},
      {"reduction", [] { reduce_with([](void*, void*, int*, MPI_Datatype*) { MPI_Barrier(WORLD); }); }},
      {"thread", on_rank_one([] { std::thread([] {}).join(); })},
      {"fork", on_rank_one([] { number = fork(); })},
  };
  scenes.at(argv[1])();
  return MPI_Finalize();
}
