// CUB's loads, stores, exchanges, reductions and scans, for blocks and warps. Each of CUB's headers leads here.
#pragma once

#include <cuda/cub/block_reduce.h>
#include <cuda/cub/block_scan.h>
#include <cuda/cub/host.h>
#include <cuda/cub/intrinsics.h>
#include <cuda/cub/iterators.h>
#include <cuda/cub/load.h>
#include <cuda/cub/store.h>
#include <cuda/cub/warp_reduce.h>
#include <cuda/cub/warp_scan.h>
