/* The arithmetic of PCI Express. */
#pragma once

/* The most bytes a second that so many lanes carry, one way, after their line coding. */
static inline double tw_pcie_ceiling(double speed_gts, int lanes)
{
    double coding = speed_gts < 8 ? 8.0 / 10 : speed_gts < 64 ? 128.0 / 130 : 242.0 / 256;
    return speed_gts * 1e9 * lanes * coding / 8;
}
