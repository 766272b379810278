#include "trace/otf2/reader.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "base/function.hpp"
#include "trace/otf2/archive.hpp"
#include "trace/otf2/collective_sizes.hpp"

namespace mpiemu::trace {
namespace {

using Kind = Action::Kind;

// Events read at once. An open reader holds a chunk of at least 256 KiB, which is more than the last batch takes.
constexpr std::uint64_t batch = 64;
constexpr std::uint64_t last_batch = 1024;

class Otf2Calls final : public RankCalls {
 public:
  Otf2Calls(Otf2Archive& archive, int rank) : archive_(archive), rank_(rank), started_(archive.is_emulated) {
    OTF2_Reader* const reader = archive.reader.get();
    const OTF2_LocationRef location = archive.locations[rank].id;
    events_ = OTF2_Reader_GetEvtReader(reader, location);
    if (events_ == nullptr) throw failure("its events are missing or damaged");
    if (OTF2_DefReader* const definitions = OTF2_Reader_GetDefReader(reader, location)) {
      std::uint64_t count = 0;
      OTF2_Reader_ReadAllLocalDefinitions(reader, definitions, &count);
      OTF2_Reader_CloseDefReader(reader, definitions);
    }
    listen();
  }

  // A receive or a collective is described only where it completes, so its call waits here until that has been read.
  bool next(Call& call) override {
    const auto is_ready = [&] { return read_.size() > (depth_ > 0 ? 1U : 0U) && read_.front().open == 0; };
    while (!is_ready() && read_more()) {
    }
    if (read_.empty()) {
      call = {.compute = archive_.is_emulated ? time_of(now_ - left_) : Time{}};
      return false;
    }
    call = std::move(read_.front().call);
    read_.pop_front();
    // What was cancelled or never completed has no peer to be replayed with.
    std::erase_if(call.actions, [](const Action& action) { return action.peer < 0; });
    return true;
  }

 private:
  struct Read {
    Call call;
    int open = 0;
  };
  struct Started {
    Read* read;
    std::size_t action;
  };

  Error failure(std::string_view what) const {
    return Error("{}: rank {}, event {}: {}", archive_.path, rank_, position_, what);
  }
  Time time_of(std::uint64_t ticks) const {
    return from_picoseconds(static_cast<double>(ticks) * (1e12 / static_cast<double>(archive_.ticks_per_second)));
  }

  bool read_more() {
    const std::uint64_t expected = archive_.locations[rank_].events;
    if (total_ >= expected) {
      if (depth_ > 0) throw failure(fmt::format("the trace ends inside {}", *read_.back().call.name));
      return false;
    }
    std::uint64_t count = 0;
    const std::uint64_t left = expected - total_;
    const OTF2_ErrorCode code =
        OTF2_Reader_ReadLocalEvents(archive_.reader.get(), events_, left <= last_batch ? left : batch, &count);
    if (problem_) throw failure(*problem_);
    total_ += count;
    if (code != OTF2_SUCCESS || count == 0)
      throw failure(fmt::format("the trace is cut short or damaged; it should have {} events", expected));
    if (total_ == expected) OTF2_Reader_CloseEvtReader(archive_.reader.get(), std::exchange(events_, nullptr));
    return true;
  }

  // No exception may pass through OTF2.
  template <auto handler, typename... Fields>
  static OTF2_CallbackCode forward(OTF2_LocationRef, OTF2_TimeStamp time, std::uint64_t position, void* data,
                                   OTF2_AttributeList*, Fields... fields) {
    Otf2Calls& calls = *static_cast<Otf2Calls*>(data);
    try {
      calls.position_ = static_cast<Count>(position);
      if (time < calls.now_) throw Error("its time is before the last event's");
      calls.now_ = time;
      (calls.*handler)(fields...);
      return OTF2_CALLBACK_SUCCESS;
    } catch (const Error& error) {
      calls.problem_ = error.what();
      return OTF2_CALLBACK_INTERRUPT;
    }
  }

  void listen() {
    OTF2_EvtReaderCallbacks* const on = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(on, forward<&Otf2Calls::enter>);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(on, forward<&Otf2Calls::leave>);
    OTF2_EvtReaderCallbacks_SetParameterIntCallback(on, forward<&Otf2Calls::parameter>);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(on, forward<&Otf2Calls::message<Kind::send>>);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(on, forward<&Otf2Calls::message<Kind::receive>>);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(on, forward<&Otf2Calls::start_send>);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(on, forward<&Otf2Calls::finish>);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(on, forward<&Otf2Calls::start<Kind::receive>>);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(on, forward<&Otf2Calls::finish_receive>);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(on, forward<&Otf2Calls::cancel>);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(on, forward<&Otf2Calls::collective>);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(on, forward<&Otf2Calls::start<Kind::collective>>);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(on, forward<&Otf2Calls::finish_collective>);
    OTF2_Reader_RegisterEvtCallbacks(archive_.reader.get(), events_, on, this);
    OTF2_EvtReaderCallbacks_Delete(on);
  }

  void enter(OTF2_RegionRef region) {
    const auto name = archive_.calls.find(region);
    if (name == archive_.calls.end() || depth_++ > 0) return;
    // Before MPI_Init, a real trace holds mostly the start of the tracer.
    read_.push_back({{&name->second, std::exchange(started_, true) ? time_of(now_ - left_) : Time{}, {}, position_}});
    entered_ = now_;
  }

  void leave(OTF2_RegionRef region) {
    if (!archive_.calls.contains(region)) return;
    if (depth_ == 0) throw Error("it leaves {} without having entered it", archive_.calls.at(region));
    if (--depth_ > 0) return;
    read_.back().call.duration = time_of(now_ - entered_);
    left_ = now_;
  }

  void parameter(OTF2_ParameterRef id, std::int64_t value) {
    const auto known = archive_.parameters.find(id);
    if (known == archive_.parameters.end()) return;
    if (value < 0) throw Error("the parameter '{}' is negative", trace_parameter_names[known->second]);
    switch (known->second) {
      case parameter_flags: noted_.flags = static_cast<int>(value); break;
      case parameter_input_size: noted_.input.element_size = std::max<Bytes>(value, 1); break;
      case parameter_input_count: noted_.input.counts.push_back(value); break;
      case parameter_output_size: noted_.output.element_size = std::max<Bytes>(value, 1); break;
      case parameter_output_count: noted_.output.counts.push_back(value); break;
      case parameter_ignored_count: noted_.ignored_count = value; break;
      case parameter_packed_bytes: noted_.bytes = value; break;
      case parameter_probed_communicator: noted_.communicator = static_cast<int>(value); break;
      case parameter_probed_source: noted_.peer = static_cast<int>(value); break;
      default: {
        Action& probe = add(Kind::probe);
        address(probe, probe.peer, probe.communicator, value, 0);
      }
    }
  }

  Action& add(Kind kind, Count request = Action::blocking) {
    if (depth_ == 0) throw Error("a message or a collective lies outside any MPI call");
    Action& action = read_.back().call.actions.emplace_back(std::exchange(noted_, {}));
    action.kind = kind;
    action.request = request;
    return action;
  }

  int size_of(int communicator) const {
    return communicator == world  ? archive_.ranks
           : communicator == self ? 1
                                  : static_cast<int>(archive_.communicators[communicator].size());
  }

  std::uint32_t rank_in(OTF2_CommRef communicator, std::uint32_t named) const {
    const auto ranks = archive_.ranks_by_world_rank.find(communicator);
    if (ranks == archive_.ranks_by_world_rank.end()) return named;
    if (!ranks->second.contains(named)) throw Error("rank {} is not in communicator {}", named, communicator);
    return ranks->second.at(named);
  }

  void address(Action& action, std::uint32_t peer, OTF2_CommRef communicator, std::uint32_t tag,
               std::uint64_t bytes) const {
    const auto number = archive_.communicator_numbers.find(communicator);
    if (number == archive_.communicator_numbers.end())
      throw Error("communicator {} is not defined, or is an inter-communicator", communicator);
    if (std::cmp_greater_equal(peer, size_of(number->second)))
      throw Error("there is no rank {} in its communicator of {}", peer, size_of(number->second));
    if (bytes > std::uint64_t{1} << 50) throw Error("a message of {} bytes is beyond the limit of 1 PiB", bytes);
    action.communicator = number->second;
    action.peer = static_cast<int>(peer);
    action.tag = static_cast<int>(tag & INT32_MAX);
    action.bytes = static_cast<Bytes>(bytes);
  }

  template <Kind kind>
  void message(std::uint32_t peer, OTF2_CommRef communicator, std::uint32_t tag, std::uint64_t bytes) {
    address(add(kind), rank_in(communicator, peer), communicator, tag, bytes);
  }

  void start_send(std::uint32_t peer, OTF2_CommRef communicator, std::uint32_t tag, std::uint64_t bytes,
                  std::uint64_t request) {
    address(add(Kind::send, id_of(request)), rank_in(communicator, peer), communicator, tag, bytes);
  }

  template <Kind kind>
  void start(std::uint64_t request) {
    add(kind, id_of(request)).peer = -1;
    Read& read = read_.back();
    if (!started_requests_.try_emplace(request, &read, read.call.actions.size() - 1).second)
      throw Error("request {} starts twice", request);
    ++read.open;
  }

  static Count id_of(std::uint64_t request) { return static_cast<Count>(request & INT64_MAX); }
  void finish(std::uint64_t request) { add(Kind::finish, id_of(request)); }

  Action& close(std::uint64_t request) {
    const auto entry = started_requests_.extract(request);
    if (!entry) throw Error("request {} completes without having started", request);
    --entry.mapped().read->open;
    return entry.mapped().read->call.actions[entry.mapped().action];
  }

  void cancel(std::uint64_t request) {
    if (started_requests_.contains(request)) close(request);
  }

  void finish_receive(std::uint32_t peer, OTF2_CommRef communicator, std::uint32_t tag, std::uint64_t bytes,
                      std::uint64_t request) {
    address(close(request), rank_in(communicator, peer), communicator, tag, bytes);
    finish(request);
  }

  void derive_sizes(Action& action, Totals totals, int ranks, int me) {
    auto [block, is_guess] = derive_block(action.collective, totals, ranks, me);
    // Each rank has other totals for these, and all must come to the same.
    const bool needs_agreement = action.collective == Collective::allgatherv ||
                                 action.collective == Collective::reduce_scatter ||
                                 action.collective == Collective::scan;
    if (needs_agreement && action.request == Action::blocking) {
      const auto agreed =
          archive_.agreed_blocks.try_emplace({action.communicator, agreements_[action.communicator]++}, block, ranks)
              .first;
      block = agreed->second.first;
      if (--agreed->second.second == 0) archive_.agreed_blocks.erase(agreed);
    }
    // Below this, a call's time hardly depends on its size.
    constexpr Bytes small = 256;
    if (is_guess && block > small) {
      archive_.notes.insert(fmt::format(
          "the trace does not say whether {} on {} ranks was in place, so its size is a guess, and may be off by 1/{}",
          name_of(action.collective), ranks, ranks));
    }
    const Bytes element_size = block % 4 == 0 ? 4 : 1;
    action.input = action.output = {element_size, {std::max<Bytes>(block, 0) / element_size}};
  }

  void describe(Action& action, OTF2_CollectiveOp operation, OTF2_CommRef communicator, std::uint32_t root,
                std::uint64_t sent, std::uint64_t received) {
    address(action, root == OTF2_COLLECTIVE_ROOT_NONE ? 0 : rank_in(communicator, root), communicator, 0, action.bytes);
    const auto* known = std::ranges::find(otf2_operations, operation);
    if (known == otf2_operations.end()) {
      action.kind = Kind::make_communicator;
      return;
    }
    action.collective = static_cast<Collective>(known - otf2_operations.begin());
    const std::vector<int>& members = archive_.communicators[action.communicator];
    const int me =
        action.communicator == world
            ? rank_
            : static_cast<int>(action.input.counts.empty() ? std::ranges::find(members, rank_) - members.begin() : 0);
    const int size = size_of(action.communicator);
    if (action.input.counts.empty())
      derive_sizes(action, {static_cast<Bytes>(sent & INT64_MAX / 4), static_cast<Bytes>(received & INT64_MAX / 4)},
                   size, me);
    for (const Action::Side* side : {&action.input, &action.output}) {
      if (side->counts.size() != 1 && std::ssize(side->counts) != size)
        throw Error("it has {} counts for {} ranks", side->counts.size(), size);
    }
  }

  void collective(OTF2_CollectiveOp operation, OTF2_CommRef communicator, std::uint32_t root, std::uint64_t sent,
                  std::uint64_t received) {
    // Score-P marks MPI_Init, MPI_Finalize and the freeing of handles like this, and they exchange nothing here.
    const bool is_known =
        operation == OTF2_COLLECTIVE_OP_CREATE_HANDLE || std::ranges::count(otf2_operations, operation) > 0;
    if (is_known && (depth_ == 0 || !function_named(*read_.back().call.name).traits.starts)) {
      describe(add(Kind::collective), operation, communicator, root, sent, received);
    }
  }

  void finish_collective(OTF2_CollectiveOp operation, OTF2_CommRef communicator, std::uint32_t root, std::uint64_t sent,
                         std::uint64_t received, std::uint64_t request) {
    Action& action = close(request);
    describe(action, operation, communicator, root, sent, received);
    if (action.kind == Kind::collective) finish(request);
  }

  Otf2Archive& archive_;
  int rank_;
  bool started_;
  OTF2_EvtReader* events_ = nullptr;
  std::uint64_t total_ = 0;
  Count position_ = 0;
  std::optional<std::string> problem_;
  OTF2_TimeStamp now_ = 0;
  OTF2_TimeStamp entered_ = 0;
  OTF2_TimeStamp left_ = 0;
  int depth_ = 0;
  Action noted_;                     // by the parameters since the last action
  std::map<int, Count> agreements_;  // by communicator
  std::deque<Read> read_;
  std::map<std::uint64_t, Started> started_requests_;
};

class Otf2Trace final : public Otf2Archive {
 public:
  using Otf2Archive::Otf2Archive;
  std::unique_ptr<RankCalls> calls_of(int rank) override { return std::make_unique<Otf2Calls>(*this, rank); }
};

}  // namespace

std::unique_ptr<Trace> open_otf2(const std::string& anchor_file) { return std::make_unique<Otf2Trace>(anchor_file); }

}  // namespace mpiemu::trace
