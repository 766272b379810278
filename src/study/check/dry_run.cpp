#include "study/check/dry_run.hpp"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <list>
#include <utility>

#include "base/error.hpp"

namespace mpiemu::study {
namespace {

using colls::Step;

// In a barrier, the ranks that are known to have arrived. Otherwise empty.
using Arrivals = boost::dynamic_bitset<>;

// Sends are buffered, and a transfer takes effect when it is waited for.
class DryRun {
 public:
  DryRun(const std::vector<colls::Call>& calls, std::vector<SymbolicMemory>& memories)
      : memories_(memories), ranks_(calls.size()) {
    for (const colls::Call& call : calls) {
      Rank& rank = ranks_[call.rank];
      rank.steps = call.select();
      if (call.arguments.collective == Collective::barrier) rank.arrivals = Arrivals(calls.size()).set(call.rank);
    }
  }

  void run() {
    for (bool has_moved = true; std::exchange(has_moved, false);) {
      for (me_ = 0; me_ < std::ssize(ranks_); ++me_) {
        while (advance()) has_moved = true;
      }
    }
    for (const Rank& rank : ranks_) {
      if (rank.missing) throw Error("{} waits for a message that is never sent", *rank.missing);
    }
    for (const auto& [pair, channel] : channels_) {
      if (!channel.messages.empty()) throw Error("{} is never received", *channel.messages.begin()->second.step);
    }
    for (me_ = 0; me_ < std::ssize(ranks_); ++me_) {
      if (const Rank& rank = ranks_[me_]; !rank.arrivals.all()) {
        throw Error("rank {} leaves after step {}, and cannot know that rank {} has arrived", me_, rank.taken,
                    (~rank.arrivals).find_first());
      }
    }
  }

 private:
  static constexpr int own_lane = colls::lane_count;

  struct OpenTransfer {
    bool sends;
    int lane;
    int peer;
    Count number;  // among those between the two ranks
    colls::Buffer buffer;
    Stretch::Text step;
    Stretches data;  // that was sent
    Arrivals arrivals;
    bool is_synchronous;
  };
  struct Channel {
    Count sends = 0;
    Count receives = 0;
    std::map<Count, OpenTransfer> messages;
    std::map<Count, Arrivals> known_to_receives;  // which a synchronous send learns
  };
  struct Rank {
    colls::Steps steps;
    Count taken = 0;
    std::list<OpenTransfer> open;
    std::optional<std::pair<int, int>> awaited;  // a lane, and how many of its transfers may stay open
    Stretch::Text missing;
    Arrivals arrivals;
  };

  Stretch::Text name_step(const std::string& what) const {
    return std::make_shared<const std::string>(fmt::format("step {} of rank {} ({})", ranks_[me_].taken, me_, what));
  }

  bool advance() {
    Rank& rank = ranks_[me_];
    if (rank.awaited && !has_waited(rank)) return false;
    const Step* const step = rank.steps.next();
    if (step == nullptr && !rank.open.empty()) throw Error("{} is never waited for", *rank.open.front().step);
    if (step == nullptr) return false;
    ++rank.taken;
    take(*step, rank);
    return true;
  }

  void take(const Step& step, Rank& rank) {
    using enum Step::Kind;
    const bool is_started = step.kind == start_send || step.kind == start_receive;
    if (step.lane >= colls::lane_count || step.lane < (step.kind == wait ? colls::all_lanes : 0))
      throw Error("{} names a lane that there is not", *name_step(fmt::format("lane {}", step.lane)));
    const int lane = is_started ? step.lane : own_lane;
    if (step.kind == send || step.kind == start_send || step.kind == exchange)
      post(true, lane, step.to, step.source, step.synchronous);
    if (step.kind == receive || step.kind == start_receive || step.kind == exchange)
      post(false, lane, step.from, step.target, false);
    if (step.kind == copy || step.kind == combine) work(step);
    if (!is_started)
      rank.awaited = step.kind == wait ? std::pair<int, int>(step.lane, step.left_open) : std::pair(own_lane, 0);
  }

  void post(bool sends, int lane, int peer, const colls::Buffer& buffer, bool is_synchronous) {
    const Stretch::Text step = name_step(fmt::format("{} rank {}", sends ? "send to" : "receive from", peer));
    if (peer < 0 || peer >= std::ssize(ranks_)) throw Error("{} names a rank that there is not", *step);
    if (buffer.size < 0) throw Error("{} has a negative size", *step);
    Channel& channel = channels_[sends ? std::pair(me_, peer) : std::pair(peer, me_)];
    const OpenTransfer& transfer = ranks_[me_].open.emplace_back(
        sends, lane, peer, sends ? channel.sends++ : channel.receives++, buffer, step,
        sends ? memories_[me_].read(buffer) : Stretches{}, ranks_[me_].arrivals, is_synchronous);
    if (sends) channel.messages.emplace(transfer.number, transfer);
    if (!sends && !transfer.arrivals.empty()) channel.known_to_receives.emplace(transfer.number, transfer.arrivals);
  }

  void work(const Step& step) {
    const bool copies = step.kind == Step::Kind::copy;
    const Stretch::Text name = name_step(copies ? "copy" : "combine");
    if (copies ? step.source.size > step.target.size : step.source.size < step.target.size)
      throw Error("{} takes {} bytes to {}", *name, step.source.size, step.target.size);
    SymbolicMemory& memory = memories_[me_];
    const Stretches source = memory.read(step.source);
    memory.write(step.target, copies ? source : combined(source, memory.read(step.target), *name), name);
  }

  bool has_waited(Rank& rank) {
    const int lane = rank.awaited->first;
    const auto is_awaited = [&](const OpenTransfer& each) { return lane == colls::all_lanes || each.lane == lane; };
    Count left = std::ranges::count_if(rank.open, is_awaited) - rank.awaited->second;
    rank.missing = nullptr;
    for (auto each = rank.open.begin(); each != rank.open.end() && left > 0;) {
      const bool is_done = is_awaited(*each) && complete(*each);
      if (!is_done && is_awaited(*each) && !rank.missing) rank.missing = each->step;
      left -= is_done ? 1 : 0;
      each = is_done ? rank.open.erase(each) : std::next(each);
    }
    if (left > 0) return false;
    rank.awaited.reset();
    rank.missing = nullptr;
    return true;
  }

  bool complete(const OpenTransfer& transfer) {
    SymbolicMemory& memory = memories_[me_];
    if (transfer.sends) {
      if (first_difference(memory.read(transfer.buffer), transfer.data))
        throw Error("the buffer of {} changes before the send is waited for", *transfer.step);
      if (!transfer.is_synchronous || transfer.arrivals.empty()) return true;
      const auto known = channels_[{me_, transfer.peer}].known_to_receives.extract(transfer.number);
      if (known) ranks_[me_].arrivals |= known.mapped();
      return !known.empty();
    }
    const auto message = channels_[{transfer.peer, me_}].messages.extract(transfer.number);
    if (!message) return false;
    if (message.mapped().buffer.size > transfer.buffer.size) {
      throw Error("{} has room for {} bytes, but {} sends {}", *transfer.step, transfer.buffer.size,
                  *message.mapped().step, message.mapped().buffer.size);
    }
    ranks_[me_].arrivals |= message.mapped().arrivals;
    memory.write(transfer.buffer, message.mapped().data, transfer.step);
    return true;
  }

  std::vector<SymbolicMemory>& memories_;
  std::vector<Rank> ranks_;
  std::map<std::pair<int, int>, Channel> channels_;  // by sender and receiver
  int me_ = 0;
};

}  // namespace

void dry_run(const std::vector<colls::Call>& calls, std::vector<SymbolicMemory>& memories) {
  DryRun(calls, memories).run();
}

}  // namespace mpiemu::study
