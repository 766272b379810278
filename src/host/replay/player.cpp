#include "host/replay/player.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <numeric>
#include <utility>

#include "base/error.hpp"

namespace mpiemu::host {
namespace {

using namespace std::chrono_literals;
using port::RequestId;
using trace::Action;
using Kind = Action::Kind;
namespace flag = trace::flag;

// Polls that follow each other this closely are a loop that only waits.
constexpr Time tight_loop = 2us;

}  // namespace

class Player::Rank {
 public:
  Rank(Player& player, port::Port& port) : player_(player), port_(port), rank_(port.identity().rank) {}

  void play() {
    const std::unique_ptr<trace::RankCalls> calls = player_.trace_->calls_of(rank_);
    while (calls->next(call_)) {
      function_ = &function_of(call_.name);
      const bool is_miss = call_.actions.empty() && traits().polls;
      const bool goes_on = call_.compute < tight_loop && function_ == missed_;
      recorded_ += call_.compute + (traits().starts || traits().ends ? Time{} : call_.duration);
      // How long such a loop ran depends on the machine, so the call that ends it waits in its place.
      if (goes_on && !is_miss) misses_ = 0;
      if (!goes_on) repeat_misses();
      if (goes_on) spun_ += call_.compute;
      if (!goes_on) work(call_.compute);
      missed_ = is_miss ? function_ : nullptr;
      if (is_miss) {
        ++misses_;
        polled_ += call_.duration;
      } else {
        perform();
      }
    }
    repeat_misses();
    work(call_.compute);
    player_.recorded = std::max(player_.recorded, recorded_ + call_.compute);
  }

  bool is_stuck() const { return function_ != nullptr && !traits().ends; }
  Count event() const { return call_.event; }

 private:
  struct Layout {
    std::vector<Count> counts;
    std::vector<Count> offsets;
  };
  struct Open {
    RequestId id;
    Bytes bytes;
    std::unique_ptr<std::array<Layout, 2>> layouts;
  };

  void work(Time as_recorded) {
    if (player_.options_.uses_compute)
      port_.work(from_picoseconds(static_cast<double>(as_recorded.count()) * player_.trace_->core_speed));
  }

  const ApiFunction& function_of(const std::string* name) {
    const ApiFunction*& known = player_.functions_[name];
    if (known == nullptr) known = &function_named(*name);
    return *known;
  }
  const ApiFunction::Traits& traits() const { return function_->traits; }

  void repeat_misses() {
    for (const Time between = misses_ > 0 ? spun_ / misses_ : Time{}; misses_ > 0; --misses_) {
      port_.enter(missed_->id, nullptr);
      port_.wait({}, port::Need::all, port::WaitMode::poll);
      port_.leave();
      work(between);
    }
    spun_ = polled_ = Time{};
  }

  void perform() {
    const std::string& name = *call_.name;
    if (name == "sleep") return port_.sleep(call_.duration);
    const Time start = player_.options_.compares_calls ? port_.now() : Time{};
    port_.enter(function_->id, nullptr);
    bytes_ = 0;
    if (traits().starts) {
      port_.post(port::Initialize{});
    } else if (traits().ends) {
      port_.ask(port::Finalize{});
    } else if (!call_.actions.empty()) {
      act();
    } else if (!traits().waits) {
      work(call_.duration);
      if (traits().untraced) player_.kept_as_recorded.insert(name);
    }
    port_.leave();
    const Time taken = call_.duration + std::exchange(polled_, Time{}) + std::exchange(spun_, Time{});
    if (!player_.options_.compares_calls || call_.actions.empty()) return;
    CallTally& tally = player_.tallies[{name, std::bit_width(static_cast<std::uint64_t>(bytes_))}];
    ++tally.calls;
    tally.recorded += to_seconds(taken);
    tally.predicted += to_seconds(port_.now() - start);
  }

  // All is posted before anything is awaited, and blocking receives first, as in MPI_Sendrecv.
  void act() {
    const auto comes_first = [](const Action& each) {
      return each.kind == Kind::receive && each.request == Action::blocking;
    };
    if (!std::ranges::is_partitioned(call_.actions, comes_first))
      std::ranges::stable_partition(call_.actions, comes_first);
    std::vector<Open> awaited;
    for (const Action& action : call_.actions) {
      if (action.kind == Kind::finish) {
        auto entry = open_.extract(action.request);
        if (!entry) throw failure(fmt::format("request {} completes without having started", action.request));
        awaited.push_back(std::move(entry.mapped()));
      } else if (action.kind == Kind::probe) {
        port_.ask(port::Probe{envelope_of(action), port::WaitMode::block, false});
      } else if (action.kind == Kind::make_communicator) {
        const port::CommunicatorId parent = communicator(action.communicator);
        const bool splits = (action.flags & flag::split) != 0 || traits().splits;
        port_.free((splits ? port_.ask(port::Split{parent, 0, 0}) : port_.ask(port::Duplicate{parent})).id);
      } else if (Open open = start(action); action.request != Action::blocking) {
        bytes_ = std::max(bytes_, open.bytes);
        open_.insert_or_assign(action.request, std::move(open));
      } else if (mode_of(action) == port::SendMode::buffered) {
        buffered_.push_back(open.id);
      } else {
        awaited.push_back(std::move(open));
      }
    }
    ids_.clear();
    for (const Open& open : awaited) {
      ids_.push_back(open.id);
      bytes_ = std::max(bytes_, open.bytes);
    }
    port_.wait(ids_, port::Need::all, port::WaitMode::block);
    for (const RequestId id : ids_) port_.collect(id);
    for (; !buffered_.empty() && port_.is_complete(buffered_.front()); buffered_.pop_front())
      port_.collect(buffered_.front());
  }

  Error failure(std::string_view what) const {
    return Error("rank {}, event {}, in {}: {}", rank_, call_.event, *call_.name, what);
  }

  port::SendMode mode_of(const Action& action) const {
    if (action.kind != Kind::send) return port::SendMode::standard;
    if ((action.flags & flag::synchronous) != 0 || traits().synchronous) return port::SendMode::synchronous;
    return (action.flags & flag::buffered) != 0 || traits().buffered ? port::SendMode::buffered
                                                                     : port::SendMode::standard;
  }

  port::CommunicatorId communicator(int number) {
    if (number <= trace::self) return number;
    if (const auto known = communicators_.find(number); known != communicators_.end()) return known->second;
    if (!player_.groups_.contains(number))
      player_.groups_[number] = port::Group::of(player_.trace_->communicators[number]);
    if (!player_.groups_[number].rank_of(rank_)) throw failure("the rank is not in the communicator that it uses");
    return communicators_[number] = port_.ask(port::Assume{number, player_.groups_[number].view()}).id;
  }

  port::Envelope envelope_of(const Action& action) {
    return {communicator(action.communicator), action.peer < 0 ? port::any_source : action.peer,
            action.tag < 0 ? port::any_tag : action.tag};
  }

  // The model of caches tells buffers by their addresses, so changed data gets a new one.
  Address stand_in(int peer, const Action& action) {
    Address& address = addresses_[peer];
    if ((action.flags & flag::unchanged) == 0 || address == 0) address = (++buffers_ % 4096 + 1) << 51;
    return address;
  }

  Open start(const Action& action) {
    const bool packed = (action.flags & flag::packed) != 0;
    if (action.kind == Kind::receive)
      return {port_.receive({envelope_of(action), nullptr, action.bytes, packed}), action.bytes};
    if (action.kind == Kind::collective) return start_collective(action);
    const port::SendMode mode = mode_of(action);
    const bool blocking =
        action.request == Action::blocking && call_.actions.size() == 1 && mode != port::SendMode::buffered;
    return {port_.send({.envelope = envelope_of(action),
                        .bytes = action.bytes,
                        .mode = mode,
                        .blocking = blocking,
                        .packed = packed,
                        .stand_in = stand_in(action.peer, action)}),
            action.bytes};
  }

  Open start_collective(const Action& action) {
    std::unique_ptr<std::array<Layout, 2>> layouts;
    const Address address = stand_in(-1, action);
    const bool in_place = (action.flags & flag::in_place) != 0;
    const auto blocks_of = [&](const Action::Side& side, int index, Address at) {
      if (side.counts.size() == 1) return Blocks{Space::none, at, side.element_size, side.counts[0]};
      if (!layouts) layouts = std::make_unique<std::array<Layout, 2>>();
      Layout& layout = (*layouts)[index] = {side.counts, side.counts};
      std::exclusive_scan(side.counts.begin(), side.counts.end(), layout.offsets.begin(), Count{0});
      return Blocks{Space::none, at, side.element_size, 0, layout.counts, layout.offsets};
    };
    CollectiveArguments arguments{action.collective,
                                  blocks_of(action.input, 0, address),
                                  blocks_of(action.output, 1, address + (in_place ? 0 : Address{1} << 50)),
                                  action.ignored_count,
                                  action.peer,
                                  in_place,
                                  action.request == Action::blocking,
                                  (action.flags & flag::non_commutative) == 0,
                                  (action.flags & flag::user_operation) != 0};
    const RequestId id = port_.start(
        {.communicator = communicator(action.communicator), .arguments = arguments, .packed_bytes = action.bytes});
    return {id, std::ranges::max(action.output.counts) * action.output.element_size, std::move(layouts)};
  }

  Player& player_;
  port::Port& port_;
  int rank_;
  trace::Call call_;
  const ApiFunction* function_ = nullptr;
  Bytes bytes_ = 0;  // of the call's largest message
  Time recorded_{};
  const ApiFunction* missed_ = nullptr;  // the last call, if it was a poll that found nothing
  Count misses_ = 0;
  Time spun_{};    // between those polls,
  Time polled_{};  // and in them
  std::map<Count, Open> open_;
  std::vector<RequestId> ids_;
  std::deque<RequestId> buffered_;
  std::map<int, port::CommunicatorId> communicators_;
  std::map<int, Address> addresses_;
  Address buffers_ = 0;
};

Player::Player(trace::Trace& trace, Options options) : trace_(&trace), options_(options), ranks_(trace.ranks) {}
Player::~Player() = default;

void Player::play(port::Port& port) { (ranks_[port.identity().rank] = std::make_unique<Rank>(*this, port))->play(); }

std::string Player::positions() const {
  constexpr std::size_t most_shown = 8;
  std::string text;
  for (std::size_t rank = 0, shown = 0; rank < ranks_.size() && shown < most_shown; ++rank) {
    if (!ranks_[rank] || !ranks_[rank]->is_stuck()) continue;
    text += fmt::format("\n  rank {} stopped at event {}", rank, ranks_[rank]->event());
    ++shown;
  }
  return text;
}

}  // namespace mpiemu::host
