// Stated work, and the rank's host.

#include <fmt/core.h>

#include <climits>

#include "smpi/entry.hpp"

namespace mpiemu::smpi {
namespace {

double checked(const Entry& entry, double amount, std::string_view unit) {
  if (!(amount >= 0)) entry.port.fail(1, fmt::format("cannot execute {} {}", amount, unit));
  return amount;
}

double ask(HostQuestion question, unsigned long state = 0) {
  return Entry().port.ask(port::AskHost{question, static_cast<int>(std::min<unsigned long>(state, INT_MAX))}).value;
}

}  // namespace
}  // namespace mpiemu::smpi

using namespace mpiemu;
using namespace mpiemu::smpi;

extern "C" {

void smpi_execute_flops(double flops) {
  const Entry entry;
  entry.port.work_through(port::Flops{checked(entry, flops, "flops")});
}
void smpi_execute_flops_benched(double flops) { smpi_execute_flops(flops); }

void smpi_execute(double seconds) {
  const Entry entry;
  entry.port.work_through(port::Compute{checked(entry, seconds, "seconds") * 1e12});
}
void smpi_execute_benched(double seconds) { smpi_execute_flops(seconds * ask(HostQuestion::speed)); }

// For Fortran.
void smpi_execute_flops_(const double* flops) { smpi_execute_flops(*flops); }
void smpi_execute_flops_benched_(const double* flops) { smpi_execute_flops(*flops); }
void smpi_execute_(const double* seconds) { smpi_execute(*seconds); }
void smpi_execute_benched_(const double* seconds) { smpi_execute_benched(*seconds); }

int smpi_global_size() { return port::current_port().identity().size; }
long sg_actor_self_get_pid() { return port::current_port().identity().rank + 1; }

sg_host_t sg_host_self() { return reinterpret_cast<sg_host_t>(&port::current_port()); }
const char* sg_host_self_get_name() { return port::current_port().node_name().c_str(); }
const char* sg_host_get_name(const_sg_host_t /*host*/) { return sg_host_self_get_name(); }
double sg_host_get_speed(const_sg_host_t /*host*/) { return ask(HostQuestion::speed); }
double sg_host_get_pstate_speed(const_sg_host_t /*host*/, unsigned long state) {
  return ask(HostQuestion::speed_in_state, state);
}
unsigned long sg_host_get_nb_pstates(const_sg_host_t /*host*/) {
  return static_cast<unsigned long>(ask(HostQuestion::states));
}
unsigned long sg_host_get_pstate(const_sg_host_t /*host*/) {
  return static_cast<unsigned long>(ask(HostQuestion::state));
}
void sg_host_set_pstate(sg_host_t /*host*/, unsigned long state) { ask(HostQuestion::enter_state, state); }
double sg_host_get_consumed_energy(const_sg_host_t /*host*/) { return ask(HostQuestion::joules); }
}
