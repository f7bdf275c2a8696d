/* The command that runs one stage against Kafka. */
#pragma once

#include "cli/command.h"

struct tw_command tw_stage_command(const struct tw_stage *stage);
