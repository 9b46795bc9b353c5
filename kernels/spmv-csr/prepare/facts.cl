// What a preparation finds out for the host. It starts as zeros.

#include "common/inline.cl"

// SUMS is the two totals of the last scan. BROKEN_RUNS has a bit for each length of run that the columns do not come
// in. The last three are the most rows and entries of any piece, and the most that its columns differ by.
enum { SUMS, LONGEST = 2, EMPTY_ROWS, BROKEN_RUNS, SECTORS, MOST_ROWS, MOST_ENTRIES, SPAN };

#define FACTS global uint *restrict facts
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
