#include "compute/sampler/sampler.hpp"

#include <bitset>
#include <boost/container/static_vector.hpp>
#include <optional>

#include "compute/sampler/dispatcher.hpp"
#include "compute/sampler/reuse.hpp"

namespace mpiemu::compute::sampler {
namespace {

// A period is about a tenth of a millisecond of the program's own time, or ends with the burst. As often, a slice is
// only counted, and runs at nearly the program's own speed. The rest of a very long burst is taken to be like its
// beginning.
constexpr int recording_slices = 32;
constexpr Count counted_blocks = 1024;
constexpr double longest_sample = 0.5e12;

// What comes before a call that cannot be followed, such as fork, says little about the work after it.
constexpr double least_followed_share = 0.25;

constexpr Count opening_blocks = 4096;

constexpr Count listed_blocks = 64;
constexpr std::size_t most_listed = 256;

// Bounds on what recording costs. Time beyond them went on a string instruction or a system call, and is the program's.
constexpr double most_picoseconds_per_record = 2000;
constexpr double most_slowdown = 10;

// A block that is not in the core's caches or its branch predictor, in picoseconds.
constexpr double cold_block = 10e3;
constexpr double longest_way = 3;  // times the usual

struct Period {
  int slices = 0;
  Count recorded_blocks = 0;
  Count counted_blocks = 0;
  Count records = 0;
  double recording_time = 0;
  double counting_time = 0;
  Reuse::Tally tally;
};

// Phases lie a factor of 1.7 apart, from 1 GB/s to 14.
int intensity_of(double bytes, double picoseconds) {
  const double gigabytes_per_second = 1000 * bytes / picoseconds;
  if (!(gigabytes_per_second >= 1)) return 0;
  return static_cast<int>(std::min(1 + std::log(gigabytes_per_second) / std::log(1.7), Phase::most - 1.0));
}

class SlicingSampler final : public Sampler, Supervisor {
 public:
  void begin_turn(Attention attention) override {
    attention_ = attention;
    aside_.reset();
    if (attention.warm && followed_) warm_caches();
    if (!attention.memory) return;
    std::optional<Reuse>& reuse = attention.is_aside ? aside_ : followed_;
    if (attention.is_new || !reuse || reuse->is_full()) reuse.emplace();
    reuse_ = &*reuse;
    if (!attention.is_aside) warm_pages_.clear();
  }

  bool start(Stopwatch& stopwatch) override {
    stopwatch_ = &stopwatch;
    period_ = {};
    if (attention_.memory) parts_ = {};
    listed_.clear();
    slice_time_ = sampled_time_ = untranslated_time_ = 0;
    blocks_ = 0;
    if (std::exchange(opening_blocks_, 0) > 0) opening_lines_.reset();
    next_ = {attention_.memory || attention_.glimpse ? most_recording_blocks : listed_blocks, true};
    return enter_translation(*this, next_);
  }

  void go_on() override {
    if (!std::exchange(is_cut_short_, false)) return;
    untranslated_time_ += stopwatch_->stop();
    if (!enter_translation(*this, next_)) stopwatch_->start();
  }

  Sample stop() override {
    const bool was_cut_short = is_cut_short_, saw_all = !was_cut_short && next_.blocks > 0;
    leave_translation();
    is_cut_short_ = false;
    const double rest = stopwatch_->stop();
    end_period();
    Sample sample{.host_picoseconds = sampled_time_ + untranslated_time_ + rest,
                  .accesses = {listed_.data(), listed_.size()},
                  .lists_all = blocks_ < listed_blocks && listed_.size() < most_listed};
    if (opening_blocks_ > 0)
      sample.opening = static_cast<float>(opening_lines_.count()) / static_cast<float>(opening_blocks_);
    if (attention_.memory && sampled_time_ > (was_cut_short ? least_followed_share * sample.host_picoseconds : 0))
      add_phases(sample, saw_all ? 1 : (sampled_time_ + rest) / sampled_time_);
    return sample;
  }

 private:
  struct Part {
    double time = 0;
    Reuse::Tally tally;
  };

  // Code that runs for the first time comes to the dispatcher every few blocks, and the way there and into fresh
  // instructions takes far longer than they do.
  void pause(Count cold_blocks, bool has_called_the_system) override {
    const double time = stopwatch_->stop();
    if (cold_blocks == 0) return static_cast<void>(slice_time_ += time);
    if (cold_blocks <= 2 && !has_called_the_system) way_ += (std::min(time, 2 * way_) - way_) / 32;
    const double beyond = time - (has_called_the_system ? 1 : longest_way) * way_;
    slice_time_ += std::min(time, std::max(beyond, 0.0) + cold_block * static_cast<double>(cold_blocks));
  }
  void resume() override { stopwatch_->start(); }
  void ended() override {
    is_cut_short_ = next_.blocks > 0;
    stopwatch_->start();
  }

  Slice ran(Slice slice, std::span<const Word> accesses) override { return next_ = take(slice, accesses); }

  Slice take(Slice slice, std::span<const Word> accesses) {
    (slice.records ? period_.recorded_blocks : period_.counted_blocks) += slice.blocks;
    (slice.records ? period_.recording_time : period_.counting_time) += std::exchange(slice_time_, 0);
    period_.records += std::ssize(accesses);
    if (std::exchange(blocks_, blocks_ + slice.blocks) == 0 && attention_.accesses) list(accesses);
    if (slice.records && opening_blocks_ < opening_blocks && (attention_.memory || attention_.glimpse)) {
      opening_blocks_ += slice.blocks;
      for_each_access(accesses, [this](Address address, unsigned /*how*/) {
        opening_lines_[address / line_size * 0x9E3779B97F4A7C15 >> 46] = true;
      });
    }
    if (!attention_.memory)
      return {attention_.glimpse && opening_blocks_ < opening_blocks ? most_recording_blocks : 0, true};
    reuse_->add(accesses, period_.tally);
    if (slice.records) ++since_counted_;
    if (slice.records && ++period_.slices == recording_slices) end_period();
    if (slice.blocks == most_recording_blocks && since_counted_ >= recording_slices) {
      since_counted_ = 0;
      return {counted_blocks, false};
    }
    if (sampled_time_ > longest_sample || reuse_->is_full()) return {};
    return {most_recording_blocks, true};
  }

  // A prefetch is harmless where the memory has gone.
  void warm_caches() {
    constexpr Bytes largest_cache = 32 << 20;
    if (warm_pages_.empty()) warm_pages_ = followed_->recent_pages(largest_cache);
    const auto fetch = [](Address page) {
      for (Address line = page; line < page + Reuse::page_size; line += line_size)
        __builtin_prefetch(reinterpret_cast<const void*>(line));
    };
    std::ranges::for_each(warm_pages_, fetch);
    // Caches do not trust a line that has been used only once.
    constexpr std::size_t own_cache = (2 << 20) / Reuse::page_size;
    for (int again = 0; again < 2; ++again)
      std::ranges::for_each(std::span(warm_pages_).last(std::min(warm_pages_.size(), own_cache)), fetch);
  }

  void list(std::span<const Word> accesses) {
    for_each_access(accesses, [this](Address address, unsigned how) {
      if (listed_.size() < most_listed)
        listed_.push_back(
            {address, static_cast<std::uint8_t>(1 << (how >> kind::size_shift)), (how & kind::writes) != 0});
    });
  }

  void end_period() {
    const Period period = std::exchange(period_, {});
    if (period.recorded_blocks == 0) return static_cast<void>(sampled_time_ += period.counting_time);
    const auto recorded = static_cast<double>(period.recorded_blocks);
    const auto counted = static_cast<double>(period.counted_blocks);
    if (period.counted_blocks >= counted_blocks / 2)
      slowdown_ = std::clamp(period.recording_time / recorded / (period.counting_time / counted), 1.0, most_slowdown);
    const double most_cost = most_picoseconds_per_record * (static_cast<double>(period.records) + recorded);
    const double time =
        period.counting_time + std::max(period.recording_time / slowdown_, period.recording_time - most_cost);
    sampled_time_ += time;
    if (!attention_.memory) return;

    const double weight = (recorded + counted) / recorded;
    constexpr double small_cache = 256 << 10;
    Part& part = parts_[intensity_of(weight * (period.tally.traffic.beyond(small_cache) + period.tally.unseen), time)];
    part.time += time;
    part.tally.traffic.add(period.tally.traffic, weight);
    part.tally.far += period.tally.far;
    part.tally.plain += period.tally.plain;
    part.tally.unseen += weight * period.tally.unseen;
  }

  // The burst was `whole` times what was seen of it.
  void add_phases(Sample& sample, double whole) {
    sample.footprint = reuse_->footprint();
    sample.blocks = whole * static_cast<double>(blocks_);
    double unseen = 0, all = 0;
    phases_.clear();
    for (int intensity = 0; intensity < Phase::most; ++intensity) {
      const Part& part = parts_[intensity];
      if (part.time == 0) continue;
      Phase& phase = phases_.emplace_back(Phase{intensity, whole * part.time});
      phase.traffic.add(part.tally.traffic, whole);
      phase.unseen = static_cast<float>(whole * part.tally.unseen);
      phase.traffic.bytes[ByDistance::bin_of(static_cast<double>(sample.footprint))] += phase.unseen;
      phase.plain_share =
          part.tally.far > 0 ? static_cast<float>(part.tally.plain) / static_cast<float>(part.tally.far) : 1;
      unseen += phase.unseen;
      all += phase.traffic.all();
    }
    sample.phases = {phases_.data(), phases_.size()};
    sample.unseen_share = all > 0 ? unseen / all : 0;
  }

  Attention attention_;
  Stopwatch* stopwatch_ = nullptr;
  std::optional<Reuse> followed_;
  std::optional<Reuse> aside_;
  Reuse* reuse_ = nullptr;
  std::bitset<1 << 18> opening_lines_;  // hashed
  Count opening_blocks_ = 0;
  std::vector<Address> warm_pages_;
  int since_counted_ = recording_slices - 2;  // slices
  double slowdown_ = 3;                       // of recording, as last measured
  double way_ = 300e3;                        // to the dispatcher and back, as last measured
  double slice_time_ = 0;
  double sampled_time_ = 0;
  double untranslated_time_ = 0;  // in starting threads
  Slice next_;
  bool is_cut_short_ = false;
  Count blocks_ = 0;
  Period period_;
  std::array<Part, Phase::most> parts_;
  boost::container::static_vector<Phase, Phase::most> phases_;
  boost::container::static_vector<Access, most_listed> listed_;
};

}  // namespace
}  // namespace mpiemu::compute::sampler

// Never destroyed, since the program's exit may be sampled.
mpiemu::compute::Sampler* mpiemu_sampler() {
  static auto* const only = new mpiemu::compute::sampler::SlicingSampler;
  return only;
}
