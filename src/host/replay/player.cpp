#include "host/replay/player.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace mpiemu::host {
namespace {

using namespace std::chrono_literals;
using Part = trace::Call::Part;

// Polls that follow each other this closely are a loop that only waits.
constexpr Time tight_loop = 2us;

}  // namespace

class Player::Rank {
 public:
  Rank(Player& player, port::Port& port)
      : player_(player), port_(port), rank_(port.identity().rank), performer_(player.shared_, port) {}

  void play() {
    const std::unique_ptr<trace::RankCalls> calls = player_.trace_->calls_of(rank_);
    while (calls->next(call_)) {
      function_ = &function_of(call_.name);
      const bool is_miss = call_.actions.empty() && traits().polls && call_.part == Part::whole;
      const bool goes_on = continues_the_loop();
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

  // Among threads, the time of a loop that has found nothing is another thread's compute.
  void repeat_misses() {
    if (player_.trace_->has_threads && std::exchange(misses_, 0) > 0) work(spun_ + polled_);
    for (const Time between = misses_ > 0 ? spun_ / misses_ : Time{}; misses_ > 0; --misses_) {
      port_.enter(missed_->id, nullptr);
      port_.wait({}, port::Need::all, port::WaitMode::poll);
      port_.leave();
      work(between);
    }
    spun_ = polled_ = Time{};
  }

  bool continues_the_loop() const {
    if (missed_ == nullptr || call_.compute >= tight_loop) return false;
    const bool only_waits = traits().polls || traits().waits || call_.part == Part::ending;
    return function_ == missed_ || (player_.trace_->has_threads && only_waits);
  }

  void perform() {
    const std::string& name = *call_.name;
    if (name == "sleep") return port_.sleep(call_.duration);
    const bool acts = !call_.actions.empty() || call_.part != Part::whole;
    const bool is_compared = player_.options_.compares_calls && acts && call_.part == Part::whole;
    const bool is_unfollowed =
        std::ranges::count(call_.actions, trace::Action::Kind::unfollowed, &trace::Action::kind) > 0;
    const Time start = is_compared || is_unfollowed ? port_.now() : Time{};
    const Time taken = call_.duration + std::exchange(polled_, Time{}) + std::exchange(spun_, Time{});
    Bytes bytes = 0;
    port_.enter(function_->id, nullptr);
    if (traits().starts) {
      port_.post(port::Initialize{});
    } else if (traits().ends) {
      if (acts) performer_.perform(call_, *function_);
      port_.ask(port::Finalize{});
    } else if (acts || name == "MPI_Buffer_detach") {
      bytes = performer_.perform(call_, *function_);
      if (is_unfollowed) port_.sleep(std::max(start + taken - port_.now(), Time{}));
    } else if (!traits().waits) {
      work(call_.duration);
      if (traits().untraced) player_.kept_as_recorded.insert(name);
    }
    port_.leave();
    port_.work(call_.arithmetic);
    player_.shares_memory |=
        name == "MPI_Win_sync" || name == "MPI_Win_allocate_shared" || name.starts_with("MPI_Win_lock");
    if (!is_compared || is_unfollowed) return;
    CallTally& tally = player_.tallies[{name, std::bit_width(static_cast<std::uint64_t>(bytes))}];
    ++tally.calls;
    tally.recorded += to_seconds(taken);
    tally.predicted += to_seconds(port_.now() - start);
  }

  Player& player_;
  port::Port& port_;
  int rank_;
  Performer performer_;
  trace::Call call_;
  const ApiFunction* function_ = nullptr;
  Time recorded_{};
  const ApiFunction* missed_ = nullptr;  // the last call, if it was a poll that found nothing
  Count misses_ = 0;
  Time spun_{};    // between those polls,
  Time polled_{};  // and in them
};

Player::Player(trace::Trace& trace, Options options)
    : trace_(&trace), options_(options), shared_{&trace, options.waits_less}, ranks_(trace.ranks) {}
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
