#pragma once

#include <functional>

#include "calibrate/readers/series.hpp"
#include "port/port.hpp"
#include "study/collective_case.hpp"

namespace mpiemu::calibrate {

// One rank of a benchmark. A simulation has no noise, so a few turns stand for the real loop's thousands.
class Runner {
 public:
  using Turn = std::function<void()>;

  Runner(port::Port& its_port, const Setup& its_setup);

  // Sends come from one buffer and receives go to another, as in OSU and IMB. Neither has payload.
  port::RequestId start_send(int to, Bytes size, bool blocking = false, int tag = 0);
  port::RequestId start_receive(int from, Bytes size, int tag = 0) {
    return port.receive({{.peer = from, .tag = tag}, nullptr, size});
  }
  void finish(const std::vector<port::RequestId>& requests);
  void barrier() { finish({port.start({})}); }
  // Of the buffers in hand, from the usual ones.
  Address next_offset() { return setup.loop.is_off_cache ? ++buffers_used_ % 1024 << 36 : 0; }

  // The mean time of a turn.
  double timed(int warm_ups, int turns, const Turn& turn);
  // The same without what lies between the turns. Ranks leave that at different times, which is part of what is timed.
  double timed_apart(int warm_ups, int turns, const Turn& between, const Turn& turn);

  port::Port& port;
  const Setup& setup;
  int me;
  int ranks;
  int partner;
  Bytes bytes = 0;
  int real_turns = 0;    // if they are known
  bool is_warm = false;  // libraries open a faster way to a peer after some messages

 private:
  Address buffers_used_ = 0;
};

// What one rank has timed, and which ranks' times the benchmark prints.
struct RankTime {
  enum class Printed : std::uint8_t { first, mean, most, mean_of_senders };
  double seconds;
  Printed printed = Printed::first;
};

RankTime time_messages(Runner& rank);
RankTime time_one_sided(Runner& rank);
RankTime time_collective_call(Runner& rank, study::CaseArguments& arguments);
study::CollectiveCase case_of(const Setup& setup, Bytes bytes);

}  // namespace mpiemu::calibrate
