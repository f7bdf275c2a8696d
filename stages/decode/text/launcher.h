/* What a launcher puts before each line of a job, to tell its ranks apart. */
#pragma once

#include "base/str.h"

/* Moves past the prefixes of mpirun --tag-output, srun --label, torchrun and Ray, of which one may
 * stand inside another. False if there is none. */
bool tw_eat_launcher_prefixes(struct tw_str *text);
