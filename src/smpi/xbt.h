/* Those parts of SimGrid's toolbox that MPI programs use. */
#ifndef MPIEMU_XBT_H
#define MPIEMU_XBT_H

#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* To standard error, after the host, the rank and its time. */
void mpiemu_log(const char* category, const char* level, const char* format, ...) __attribute__((format(printf, 3, 4)));
#define XBT_LOG_NEW_DEFAULT_CATEGORY(name, description) \
  static const char* const mpiemu_log_category __attribute__((unused)) = #name
#define XBT_DEBUG(...) ((void)0)
#define XBT_VERB(...) ((void)0)
#define XBT_INFO(...) mpiemu_log(mpiemu_log_category, "INFO", __VA_ARGS__)
#define XBT_WARN(...) mpiemu_log(mpiemu_log_category, "WARNING", __VA_ARGS__)
#define XBT_ERROR(...) mpiemu_log(mpiemu_log_category, "ERROR", __VA_ARGS__)
#define XBT_CRITICAL(...) mpiemu_log(mpiemu_log_category, "CRITICAL", __VA_ARGS__)

/* Ends the job. */
void xbt_die(const char* format, ...) __attribute__((noreturn));
#define MPIEMU_ASSERT(condition, format, ...) \
  ((condition) ? (void)0 : xbt_die(*(format) != 0 ? (format) : "the assertion " #condition " has failed", __VA_ARGS__))
#define xbt_assert(...) MPIEMU_ASSERT(__VA_ARGS__, "", 0)

#define xbt_malloc(size) malloc(size)
#define xbt_malloc0(size) calloc(1, size)
#define xbt_realloc(memory, size) realloc(memory, size)
#define xbt_new(type, count) ((type*)malloc(sizeof(type) * (count)))
#define xbt_new0(type, count) ((type*)calloc(count, sizeof(type)))
#define xbt_strdup(text) strdup(text)
#define xbt_free(memory) free(memory)

/* They end the job with this complaint unless all of the text is a number. */
long xbt_str_parse_int(const char* text, const char* complaint);
double xbt_str_parse_double(const char* text, const char* complaint);

/* A queue of items of one size. */
typedef struct mpiemu_queue* xbt_dynar_t;
xbt_dynar_t xbt_dynar_new(unsigned long item_size, void (*free_item)(void*));
void xbt_dynar_free(xbt_dynar_t* queue);
unsigned long xbt_dynar_length(xbt_dynar_t queue);
void xbt_dynar_push(xbt_dynar_t queue, const void* item);
void xbt_dynar_shift(xbt_dynar_t queue, void* item);
#define xbt_dynar_is_empty(queue) (xbt_dynar_length(queue) == 0)

#ifdef __cplusplus
}
#endif

#endif
