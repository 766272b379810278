/* Its time depends on all that a sweep can vary, and not on the host: it sleeps, and then broadcasts.
 * usage: sensitive [FILE|FOLDER|MICROSECONDS], with the variable PAUSE in microseconds too */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "check.h"

static long files_in(DIR* folder) {
  long count = 0;
  while (readdir(folder) != NULL) count++;
  closedir(folder);
  return count;
}

static long number_in(const char* word) {
  DIR* folder = opendir(word);
  if (folder != NULL) return files_in(folder);
  char text[32] = "";
  FILE* file = fopen(word, "r");
  if (file == NULL) return strtol(word, NULL, 10);
  const long number = fgets(text, sizeof text, file) != NULL ? strtol(text, NULL, 10) : 0;
  fclose(file);
  return number;
}

static long variable(const char* name) {
  const char* text = getenv(name);
  return text == NULL ? 0 : strtol(text, NULL, 10);
}

int main(int argc, char** argv) {
  static char block[20000];
  int on_node = 0;
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Init(&argc, &argv);
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &on_node);
  const long pause = (argc > 1 ? number_in(argv[1]) : 0) + number_in("implied.dat") + variable("PAUSE") +
                     (access("restart", F_OK) == 0 ? 1000 : 0);
  long threads = 0;
#ifdef _OPENMP
#pragma omp parallel reduction(+ : threads)
#endif
  threads++;
  usleep(pause + on_node + 7 * threads);
  MPI_Bcast(block, sizeof block, MPI_BYTE, 0, WORLD);
  return MPI_Finalize();
}
