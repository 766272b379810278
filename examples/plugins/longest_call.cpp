// An observer of one's own, which adds the run's longest MPI call to the summary.
//
//   mpiemu plugin -o longest_call.so longest_call.cpp
//   mpiemu run -np 64 --plugin ./longest_call.so ./app

#include <mpiemu/observer.hpp>

#include <fmt/core.h>

namespace {

using namespace mpiemu;
using namespace mpiemu::observe;

class LongestCall final : public Observer {
 public:
  explicit LongestCall(const platform::Machine& /*machine*/) {}

  bool follows_messages() const override { return false; }

  void spent(int rank, const Call& call, Time start, Time end) override {
    if (call.function == nullptr || end - start <= longest_) return;
    longest_ = end - start;
    note_ = fmt::format("the longest call was rank {}'s {}, for {:.3f} us", rank, call.function->name,
                        1e6 * to_seconds(longest_));
  }

  void report(Result& result) override {
    if (!note_.empty()) result.notes.push_back(note_);
  }

 private:
  Time longest_{};
  std::string note_;
};

const RegisterObserver registration(make_observer<LongestCall>);

}  // namespace
