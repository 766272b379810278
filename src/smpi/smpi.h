/* What SimGrid's SMPI offers beside MPI, and what it has of SimGrid's hosts. Only smpicc and smpicxx find this. */
#ifndef MPIEMU_SMPI_H
#define MPIEMU_SMPI_H

/* SMPI's mpi.h brings these, and sources have come to rely on that. */
#include <getopt.h>
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Work that is stated, and not done. A duration is this computer's, but that of smpi_execute_benched the host's. */
void smpi_execute_flops(double flops);
void smpi_execute_flops_benched(double flops);
void smpi_execute(double seconds);
void smpi_execute_benched(double seconds);
#define SMPI_SAMPLE_FLOPS(flops) for (smpi_execute_flops(flops); 0;)
#define SMPI_SAMPLE_DELAY(seconds) for (smpi_execute(seconds); 0;)

/* A loop that makes turns only until their mean time is known, and takes that for the others. */
struct mpiemu_sampled_loop {
  void* estimate;
  double turn_began; /* below 0 outside a turn */
  double skipped;
  int is_open;
};
struct mpiemu_sampled_loop mpiemu_open_loop(int is_global, const char* file, int line, const char* tag, int most_turns,
                                            double error);
int mpiemu_takes_turn(struct mpiemu_sampled_loop* loop);
void mpiemu_close_loop(struct mpiemu_sampled_loop* loop);
#define MPIEMU_SAMPLE(loop, is_global, tag, start, condition, step, most_turns, error)                            \
  for (struct mpiemu_sampled_loop loop = mpiemu_open_loop(is_global, __FILE__, __LINE__, tag, most_turns, error); \
       (loop).is_open; mpiemu_close_loop(&(loop)))                                                                \
    for (start; condition; step)                                                                                  \
      if ((loop).skipped > 0 || !mpiemu_takes_turn(&(loop))) {                                                    \
        (loop).skipped += 1;                                                                                      \
      } else
#define MPIEMU_JOINED(name, line) name##line
#define MPIEMU_LOOP_AT(line) MPIEMU_JOINED(mpiemu_loop_, line)
#define SMPI_SAMPLE_LOCAL_TAG(start, condition, step, most_turns, error, tag) \
  MPIEMU_SAMPLE(MPIEMU_LOOP_AT(__LINE__), 0, tag, start, condition, step, most_turns, error)
#define SMPI_SAMPLE_GLOBAL_TAG(start, condition, step, most_turns, error, tag) \
  MPIEMU_SAMPLE(MPIEMU_LOOP_AT(__LINE__), 1, tag, start, condition, step, most_turns, error)
#define SMPI_SAMPLE_LOCAL(start, condition, step, most_turns, error) \
  SMPI_SAMPLE_LOCAL_TAG(start, condition, step, most_turns, error, "")
#define SMPI_SAMPLE_GLOBAL(start, condition, step, most_turns, error) \
  SMPI_SAMPLE_GLOBAL_TAG(start, condition, step, most_turns, error, "")

/* Memory whose pages are shared, so that it holds no data. The offsets are each block's start and end, in order. */
void* smpi_shared_malloc(size_t size, const char* file, int line);
void* smpi_shared_malloc_partial(size_t size, const size_t* offsets, int blocks);
void smpi_shared_free(void* memory);
#define SMPI_SHARED_MALLOC(size) smpi_shared_malloc(size, __FILE__, __LINE__)
#define SMPI_PARTIAL_SHARED_MALLOC(size, offsets, blocks) smpi_shared_malloc_partial(size, offsets, blocks)
#define SMPI_SHARED_FREE(memory) smpi_shared_free(memory)

/* A call that only the first rank makes with this input. */
int smpi_shared_known_call(const char* function, const char* input);
void* smpi_shared_get_call(const char* function, const char* input);
void* smpi_shared_set_call(const char* function, const char* input, void* result);
#define SMPI_SHARED_CALL(function, input, ...)                                       \
  (smpi_shared_known_call(#function, input) ? smpi_shared_get_call(#function, input) \
                                            : smpi_shared_set_call(#function, input, (function)(__VA_ARGS__)))

int smpi_global_size(void);

/* For "smpirun -replay TRACE PROGRAM". Without a file, a rank's actions are those that TRACE has for it. */
void smpi_replay_init(const char* instance, int rank, double flops_first);
void smpi_replay_main(int rank, const char* file);
void smpi_replay_run(const char* instance, int rank, double flops_first, const char* file);
/* The program's hook returns 0 for a line that it leaves to mpiemu_replay_line. */
void mpiemu_intercept_replay(int (*hook)(int count, const char* const* fields));
void mpiemu_replay_line(int count, const char* const* fields);

/* A rank can reach only its own host. Speeds are in flops. */
typedef struct mpiemu_host* sg_host_t;
typedef const struct mpiemu_host* const_sg_host_t;
sg_host_t sg_host_self(void);
const char* sg_host_self_get_name(void);
const char* sg_host_get_name(const_sg_host_t host);
double sg_host_get_speed(const_sg_host_t host);
double sg_host_get_pstate_speed(const_sg_host_t host, unsigned long state);
unsigned long sg_host_get_nb_pstates(const_sg_host_t host);
unsigned long sg_host_get_pstate(const_sg_host_t host);
void sg_host_set_pstate(sg_host_t host, unsigned long state);
double sg_host_get_consumed_energy(const_sg_host_t host);
long sg_actor_self_get_pid(void);

/* These only mark Paje traces, or speak to the model checker. */
#define TRACE_smpi_set_category(category) ((void)(category))
#define AMPI_Iteration_in(communicator) ((void)(communicator))
#define AMPI_Iteration_out(communicator) ((void)(communicator))
#define AMPI_Migrate(communicator) ((void)(communicator))
#define MC_ignore(address, size) ((void)0)
#define MC_automaton_new_propositional_symbol_pointer(name, value) ((void)(name), (void)(value))
#define MC_assert(condition) xbt_assert(condition, "the property %s is violated", #condition)
#define MC_random(least, most) ((least) + rand() % ((most) - (least) + 1))

#ifdef __cplusplus
}
#endif

#endif
