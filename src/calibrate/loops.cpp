#include "calibrate/loops.hpp"

#include "base/error.hpp"
#include "sim/simulate.hpp"
#include "study/collective_case.hpp"

namespace mpiemu::calibrate {
namespace {

using platform::Distance;
using port::RequestId;

constexpr int window = 64;  // OSU's

// One rank of a benchmark. A simulation has no noise, so a few turns stand for the real loop's thousands.
class Runner {
 public:
  Runner(port::Port& port, const Setup& setup)
      : port_(port),
        setup_(setup),
        me_(port.identity().rank),
        size_(port.identity().size),
        partner_((me_ + size_ / 2) % size_) {
    if (setup.buffers.empty() || setup.buffers[me_ < size_ / 2 ? 0 : 1] != 'D') return;
    const int device = setup.distance == Distance::other_node ? me_ % (size_ / 2) : me_;
    finish(port_.start(port::DeviceAllocate{0, Bytes{1} << 60, device}));
  }

  // This rank's share of the figure that is printed.
  double time(Bytes bytes, study::CaseArguments* arguments) {
    bytes_ = bytes;
    const bool leads = me_ < size_ / 2;
    switch (*setup_.pattern) {
      case Pattern::send_call: return time_send_call();
      case Pattern::stream: return on_rank_zero(timed(1, 1, [&] { stream(leads, !leads); }, true) / window);
      case Pattern::two_way_stream: return on_rank_zero(timed(1, 1, [&] { stream(true, true); }, true) / window);
      case Pattern::sendrecv: return timed(2, 4, [&] { shift(); }) / size_;
      case Pattern::many_to_one: return on_rank_zero(between_barriers([&] { fan(/*out=*/false); }));
      case Pattern::one_to_many: return on_rank_zero(between_barriers([&] { fan(/*out=*/true); }));
      case Pattern::collective:
        if (setup_.collective == Collective::barrier) return timed(4, 12, [&] { barrier(); }) / size_;
        return between_barriers([&] { finish(port_.start({.arguments = arguments->of_rank(me_)})); }) / size_;
      // Libraries open a faster way to a peer after some messages.
      default: return on_rank_zero(timed(warm_ ? 2 : 20, 2, [&] { ping_pong(); }) / 2);
    }
  }

 private:
  // Sends come from one buffer and receives go to another, as in OSU and IMB. Neither has payload.
  RequestId start_send(int to, Bytes bytes, bool blocking = false) {
    const auto mode =
        setup_.pattern == Pattern::ssend_pingpong ? port::SendMode::synchronous : port::SendMode::standard;
    return port_.send({.envelope = {.peer = to},
                       .bytes = bytes,
                       .mode = mode,
                       .blocking = blocking,
                       .stand_in = setup_.pattern == Pattern::fresh_pingpong ? Address{0} : Address{1} << 50});
  }
  RequestId start_receive(int from, Bytes bytes) { return port_.receive({{.peer = from}, nullptr, bytes}); }
  void finish(RequestId request) { finish_all({request}); }
  void finish_all(const std::vector<RequestId>& requests) {
    port_.wait(requests, port::Need::all, port::WaitMode::block);
    for (const RequestId request : requests) port_.collect(request);
  }
  void barrier() { finish(port_.start({})); }
  double on_rank_zero(double seconds) const { return me_ == 0 ? seconds : 0; }

  double timed(int warm_ups, int turns, const std::function<void()>& turn, bool together = false) {
    barrier();
    warm_ = true;
    for (int i = 0; i < warm_ups; ++i) turn();
    if (together) barrier();
    const Time start = port_.now();
    for (int i = 0; i < turns; ++i) turn();
    if (together && size_ > 2) barrier();
    return to_seconds(port_.now() - start) / turns;
  }

  // Ranks leave a barrier at different times, and that is part of what is measured.
  double between_barriers(const std::function<void()>& call) {
    const int warm_ups = size_ > 256 ? 0 : 1;
    const int turns = size_ > 48 ? 1 : 2;
    Time total{};
    for (int i = -warm_ups; i < turns; ++i) {
      barrier();
      const Time start = port_.now();
      call();
      if (i >= 0) total += port_.now() - start;
    }
    return to_seconds(total) / turns;
  }

  void ping_pong() {
    for (const int sender : {0, 1}) {
      finish(me_ == sender ? start_send(partner_, bytes_, setup_.pattern != Pattern::isend_pingpong)
                           : start_receive(partner_, bytes_));
    }
  }

  // The receiver is waiting, and answers with an empty message.
  double time_send_call() {
    Time inside{};
    timed(warm_ ? 2 : 20, 1, [&] {
      const Time start = port_.now();
      finish(me_ == 0 ? start_send(1, bytes_, true) : start_receive(0, bytes_));
      inside = port_.now() - start;
      finish(me_ == 0 ? start_receive(1, 0) : start_send(0, 0, true));
    });
    return on_rank_zero(to_seconds(inside));
  }

  void stream(bool sends, bool receives) {
    std::vector<RequestId> requests;
    for (int i = 0; i < window && receives; ++i) requests.push_back(start_receive(partner_, bytes_));
    for (int i = 0; i < window && sends; ++i) requests.push_back(start_send(partner_, bytes_));
    finish_all(requests);
    if (sends != receives) finish(sends ? start_receive(partner_, 4) : start_send(partner_, 4, true));
  }

  void shift() {
    finish_all({start_receive((me_ + size_ - 1) % size_, bytes_), start_send((me_ + 1) % size_, bytes_)});
  }

  // Rank 0 gets a message from every other, or sends each one and gets an empty answer.
  void fan(bool out) {
    std::vector<RequestId> requests;
    for (int peer = 1; peer < size_ && me_ == 0; ++peer) {
      requests.push_back(start_receive(peer, out ? 0 : bytes_));
      if (out) requests.push_back(start_send(peer, bytes_));
    }
    finish_all(requests);
    if (me_ > 0 && out) finish(start_receive(0, bytes_));
    if (me_ > 0) finish(start_send(0, out ? 0 : bytes_, true));
  }

  port::Port& port_;
  const Setup& setup_;
  int me_;
  int size_;
  int partner_;
  Bytes bytes_ = 0;
  bool warm_ = false;
};

// The partner of rank r in a job of pairs is r + ranks / 2.
void place(sim::Job& job, const Setup& setup) {
  platform::MachineRequest& machine = job.machine;
  machine.ranks = *setup.ranks;
  machine.nodes = setup.nodes;
  machine.ranks_per_node = setup.ranks_per_node;
  machine.map_by = setup.map_by.value_or(platform::MapBy::core);
  if (setup.nodes && !setup.ranks_per_node && !setup.map_by)
    machine.ranks_per_node = (machine.ranks - 1) / *setup.nodes + 1;
  if (setup.distance == Distance::other_node) machine.ranks_per_node = machine.ranks / 2;
  if (setup.distance == Distance::same_node && machine.ranks == 2) machine.map_by = platform::MapBy::socket;
  if (!setup.algorithm.empty()) job.algorithms.push_back(fmt::format("{}={}", setup.benchmark(), setup.algorithm));
  job.measure_compute = false;
  job.stack_size = Bytes{128} * 1024;
}

// Both suites give the size of the whole vector for a reduce_scatter.
study::CollectiveCase case_of(const Setup& setup, Bytes bytes) {
  const bool is_scattered = setup.collective == Collective::reduce_scatter;
  study::CollectiveCase call = study::CollectiveCase::of_size({setup.collective}, bytes);
  for (int rank = 0; rank < *setup.ranks && is_scattered; ++rank)
    call.counts.push_back((call.count + *setup.ranks - 1 - rank) / *setup.ranks);
  return call;
}

}  // namespace

std::vector<double> repeat_benchmark(sim::Job job, const Series& series) {
  const Setup& setup = series.setup;
  place(job, setup);
  std::vector<study::CaseArguments> arguments;
  for (const auto& point : series.seconds) arguments.emplace_back(case_of(setup, point.first), *setup.ranks);
  std::vector<double> seconds(series.seconds.size());
  try {
    const observe::Result result = sim::simulate(job, [&](port::Port& port) {
      Runner runner(port, setup);
      std::size_t at = 0;
      for (const auto& point : series.seconds) {
        const double share = runner.time(point.first, &arguments[at]);
        seconds[at++] += share;
      }
    });
    if (!result.completed) throw Error("{}", result.failure);
  } catch (const Error& error) {
    throw Error("{}: {}", setup.text(), error.what());
  }
  return seconds;
}

}  // namespace mpiemu::calibrate
