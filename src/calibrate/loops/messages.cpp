// The loops of sends and receives.

#include <algorithm>

#include "calibrate/loops/runner.hpp"

namespace mpiemu::calibrate {
namespace {

using Printed = RankTime::Printed;

void ping_pong(Runner& rank) {
  for (const int sender : {0, 1}) {
    rank.finish({rank.me == sender
                     ? rank.start_send(rank.partner, rank.bytes, rank.setup.pattern != Pattern::isend_pingpong)
                     : rank.start_receive(rank.partner, rank.bytes)});
  }
}

// The receiver is waiting, and answers with an empty message.
double time_send_call(Runner& rank) {
  Time inside{};
  rank.timed(rank.is_warm ? 2 : 20, 1, [&] {
    const Time start = rank.port.now();
    rank.finish({rank.me == 0 ? rank.start_send(1, rank.bytes, true) : rank.start_receive(0, rank.bytes)});
    inside = rank.port.now() - start;
    rank.finish({rank.me == 0 ? rank.start_receive(1, 0) : rank.start_send(0, 0, true)});
  });
  return to_seconds(inside);
}

void send_window(Runner& rank) {
  const Loop& loop = rank.setup.loop;
  const bool leads = rank.me < rank.ranks / 2, is_two_way = rank.setup.pattern == Pattern::two_way_stream;
  std::vector<port::RequestId> requests;
  for (int i = 0; i < loop.messages() && (is_two_way || !leads); ++i)
    requests.push_back(rank.start_receive(rank.partner, rank.bytes));
  for (int i = 0; i < loop.messages() && (is_two_way || leads); ++i)
    requests.push_back(rank.start_send(rank.partner, rank.bytes));
  rank.finish(requests);
  if (is_two_way && loop.suite != Loop::Suite::imb) return;
  const Bytes answer = loop.suite == Loop::Suite::ours ? 4 : 1;
  rank.finish({leads ? rank.start_receive(rank.partner, answer) : rank.start_send(rank.partner, answer, true)});
}

RankTime time_window(Runner& rank) {
  const auto turn = [&] { send_window(rank); };
  const Loop& loop = rank.setup.loop;
  const int warm_ups = rank.is_warm || loop.suite == Loop::Suite::ours ? 1 : 20;
  const bool is_one_pair = rank.ranks == 2;
  if (loop.suite == Loop::Suite::imb) {
    // Its pairs drift apart, since nothing holds them in step.
    const int most_turns = std::max(2, 16384 / loop.messages() / rank.ranks);
    const int turns = std::min(rank.real_turns > 0 ? rank.real_turns : most_turns, most_turns);
    rank.timed(0, warm_ups, turn);
    rank.barrier();
    return {rank.timed(0, turns, turn), Printed::most};
  }
  if (loop.suite == Loop::Suite::osu && is_one_pair) return {rank.timed(warm_ups + 1, 2, turn)};
  if (loop.suite == Loop::Suite::osu_in_step) {
    const auto two_barriers = [&] {
      rank.barrier();
      rank.barrier();
    };
    return {rank.timed_apart(warm_ups, 1, two_barriers, turn), Printed::mean_of_senders};
  }
  rank.timed(0, 1, turn);
  return {rank.timed(0, 1, [&] {
    turn();
    if (!is_one_pair) rank.barrier();
  })};
}

void shift(Runner& rank) {
  rank.finish({rank.start_receive((rank.me + rank.ranks - 1) % rank.ranks, rank.bytes),
               rank.start_send((rank.me + 1) % rank.ranks, rank.bytes)});
}

// Rank 0 gets a message from every other, or sends each one and gets an empty answer.
void fan(Runner& rank) {
  const bool out = rank.setup.pattern == Pattern::one_to_many;
  std::vector<port::RequestId> requests;
  for (int peer = 1; peer < rank.ranks && rank.me == 0; ++peer) {
    requests.push_back(rank.start_receive(peer, out ? 0 : rank.bytes));
    if (out) requests.push_back(rank.start_send(peer, rank.bytes));
  }
  rank.finish(requests);
  if (rank.me > 0 && out) rank.finish({rank.start_receive(0, rank.bytes)});
  if (rank.me > 0) rank.finish({rank.start_send(0, out ? 0 : rank.bytes, true)});
}

// Delays go round the ring before it finds its pace.
double time_ring(Runner& rank) {
  const auto turn = [&] { shift(rank); };
  if (rank.setup.loop.suite != Loop::Suite::imb) return rank.timed(2, 4, turn);
  if (!rank.is_warm) rank.timed(0, 20, turn);
  const int enough = rank.ranks > 256 ? 4 : 100;
  rank.barrier();
  return rank.real_turns > 0 && rank.real_turns <= enough ? rank.timed(0, rank.real_turns, turn)
                                                          : rank.timed(enough / 2, enough / 2, turn);
}

}  // namespace

RankTime time_messages(Runner& rank) {
  switch (*rank.setup.pattern) {
    case Pattern::send_call: return {time_send_call(rank)};
    case Pattern::stream:
    case Pattern::two_way_stream: {
      RankTime time = time_window(rank);
      time.seconds /= rank.setup.loop.messages();
      return time;
    }
    case Pattern::sendrecv: return {time_ring(rank), Printed::mean};
    case Pattern::many_to_one:
    case Pattern::one_to_many:
      return {rank.timed_apart(
          rank.ranks > 256 ? 0 : 1, rank.ranks > 48 ? 1 : 2, [&] { rank.barrier(); }, [&] { fan(rank); })};
    default: return {rank.timed(rank.is_warm ? 2 : 20, 2, [&] { ping_pong(rank); }) / 2};
  }
}

}  // namespace mpiemu::calibrate
