/* A library of the program's own, with state. */
static int count = 100;
static int started;

__attribute__((constructor)) static void start(void) { started += 1; }

int* counter(void) { return &count; }
int times_started(void) { return started; }
