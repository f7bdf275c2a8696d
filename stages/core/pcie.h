/* The addresses and the arithmetic of PCI Express. */
#pragma once

#include <inttypes.h>

#include "base/arena.h"

/* An address as sysfs spells it, 0000:4d:00.0. Tools each have their own way, and devices are
 * matched by this text. */
static inline struct tw_str tw_pci_address(struct tw_arena *arena, uint64_t domain, uint64_t bus,
                                           uint64_t slot, uint64_t function)
{
    return tw_arena_printf(arena, "%04" PRIx64 ":%02" PRIx64 ":%02" PRIx64 ".%" PRIx64, domain, bus,
                           slot, function);
}

/* The most bytes a second that so many lanes carry, one way, after their line coding. */
static inline double tw_pcie_ceiling(double speed_gts, int lanes)
{
    double coding = speed_gts < 8 ? 8.0 / 10 : speed_gts < 64 ? 128.0 / 130 : 242.0 / 256;
    return speed_gts * 1e9 * lanes * coding / 8;
}
