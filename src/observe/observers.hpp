#pragma once

#include "observe/observer.hpp"
#include "port/commands.hpp"

namespace mpiemu::observe {

// One that also hears all that crosses the ranks' ports. It may refuse a command with a RankError.
class PortObserver : public Observer {
 public:
  virtual void commanded(int rank, port::Command command, Time now) = 0;
  virtual void answered(int rank, port::Reply answer, Time now) = 0;
  virtual void made(port::CommunicatorId communicator, const port::Group& group) = 0;
};

// The observers of one run, with those that plugins have registered.
class Observers final : public transport::Observer {
 public:
  explicit Observers(const platform::Machine& machine);

  void add(std::unique_ptr<observe::Observer> observer);
  bool empty() const { return all_.empty(); }
  bool follow_messages() const { return !of_messages_.empty(); }
  bool follow_ports() const { return !of_ports_.empty(); }

  // Calls a hook of each observer that has it.
  template <typename Class, typename... Parameters, typename... Arguments>
  void tell(void (Class::*hook)(Parameters...), Arguments&&... arguments) {
    for (const auto& observer : listening(static_cast<Class*>(nullptr))) ((*observer).*hook)(arguments...);
  }

 private:
  using Messages = transport::Observer;

  const std::vector<std::unique_ptr<observe::Observer>>& listening(observe::Observer* /*kind*/) const { return all_; }
  const std::vector<PortObserver*>& listening(PortObserver* /*kind*/) const { return of_ports_; }
  const std::vector<Messages*>& listening(Messages* /*kind*/) const { return of_messages_; }

  void posted(const transport::Message& message, Time now) override { tell(&Messages::posted, message, now); }
  void carried(const transport::Message& message, const transport::Choice& choice) override {
    tell(&Messages::carried, message, choice);
  }
  void stepped(const transport::Message& message, const transport::LoggedStep& step) override {
    tell(&Messages::stepped, message, step);
  }
  void completed(const transport::Message& message, transport::Side side, Time now) override {
    tell(&Messages::completed, message, side, now);
  }
  void gone(const transport::Message& message) override { tell(&Messages::gone, message); }

  std::vector<std::unique_ptr<observe::Observer>> all_;
  std::vector<PortObserver*> of_ports_;
  std::vector<Messages*> of_messages_;
};

}  // namespace mpiemu::observe
