#include "compute/meter.hpp"

#include <ctime>

#include "base/plugins.hpp"
#include "compute/page_faults.hpp"

namespace mpiemu::compute {

Meter& Meter::of_this_process() {
  static Meter meter;
  return meter;
}

void Meter::attend(Attention attention) {
  attention_ = has_sampler ? attention : Attention{};
  if (!attention_.any()) return;
  if (sampler_ == nullptr) sampler_ = MPIEMU_LOAD("libmpiemu-sampler.so", mpiemu_sampler)();
  const double start = Stopwatch::picoseconds_on(CLOCK_THREAD_CPUTIME_ID);
  sampler_->begin_turn(attention);
  preparation_ = Stopwatch::picoseconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
}

void Meter::start_elaborately() {
  if (threads_->are_several()) threads_->restart();
  if (attention_.translates()) sampling_began_ = Stopwatch::picoseconds_on(CLOCK_THREAD_CPUTIME_ID);
  is_sampling_ = attention_.translates() && sampler_->start(stopwatch_);
  if (!is_sampling_) stopwatch_.start();
}

Meter::Reading Meter::read(int cores) {
  Reading reading{own_time_};
  Details& details = reading.details;
  details.is_warm = attention_.warm;
  details.sampling_cost = static_cast<float>(std::exchange(preparation_, 0));
  if (std::exchange(is_sampling_, false)) {
    reading.sample = sampler_->stop();
    reading.host_picoseconds = reading.sample.host_picoseconds;
    const double spent = Stopwatch::picoseconds_on(CLOCK_THREAD_CPUTIME_ID) - sampling_began_;
    details.is_sampled = attention_.memory;
    details.is_aside = attention_.is_aside;
    details.opening = reading.sample.opening;
    details.sampling_cost += static_cast<float>(std::max(spent - reading.host_picoseconds, 0.0));
    details.unseen_share = static_cast<float>(reading.sample.unseen_share);
    details.blocks = static_cast<float>(reading.sample.blocks);
    details.footprint = reading.sample.footprint;
  }

  const Stopwatch::Events events = stopwatch_.take_events();
  details.lost = static_cast<float>(events.lost);
  if (threads_->are_several()) {
    const Threads::Elapsed all = threads_->elapsed(cores, reading.host_picoseconds);
    if (all.sum > 0) details.first_share = static_cast<float>(reading.host_picoseconds / all.sum);
    reading.host_picoseconds = all.on_cores;
    details.has_threads = true;
    if (all.on_cores > 0) details.threads = static_cast<float>(all.sum / all.on_cores);
    details.is_uneven = 2 * details.threads < static_cast<float>(std::min(all.woken, cores));
  } else {
    details.blocked = static_cast<float>(events.blocked);
  }

  if (events.page_faults > 0) {
    // The code that touched the pages took some time too: a fresh page is in the cache, and takes about this to fill.
    constexpr double least_for_a_page = 0.1e6;
    const double least = std::min(static_cast<double>(events.page_faults) * least_for_a_page / details.threads,
                                  reading.host_picoseconds / 2);
    const double cost =
        std::min(cost_of_page_faults(events.page_faults) / details.threads, reading.host_picoseconds - least);
    details.page_faults = static_cast<float>(events.page_faults);
    details.for_page_faults = static_cast<float>(cost);
    reading.host_picoseconds -= cost;
  }
  return reading;
}

}  // namespace mpiemu::compute
