#include "observe/observers.hpp"

namespace mpiemu::observe {
namespace {

std::vector<RegisterObserver::Make>& registered() {
  static std::vector<RegisterObserver::Make> all;
  return all;
}

}  // namespace

RegisterObserver::RegisterObserver(Make make) { registered().push_back(make); }

Observers::Observers(const platform::Machine& machine) {
  for (const RegisterObserver::Make make : registered()) add(make(machine));
}

void Observers::add(std::unique_ptr<observe::Observer> observer) {
  if (observer->follows_messages()) of_messages_.push_back(observer.get());
  if (auto* const of_ports = dynamic_cast<PortObserver*>(observer.get())) of_ports_.push_back(of_ports);
  all_.push_back(std::move(observer));
}

}  // namespace mpiemu::observe
