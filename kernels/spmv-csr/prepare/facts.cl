// What a preparation finds out for the host. It starts as zeros.

#include "common/inline.cl"

// SUMS is the two totals of the last scan. BROKEN_RUNS has a bit for each length of run that the columns do not come
// in. The last four are the most rows and entries of any piece, the most that its columns differ by, and whether four
// windows fail to cover them.
enum { SUMS, LONGEST = 2, EMPTY_ROWS, BROKEN_RUNS, SECTORS, MOST_ROWS, MOST_ENTRIES, SPAN, IS_SCATTERED };

#define FACTS global uint *restrict facts
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
