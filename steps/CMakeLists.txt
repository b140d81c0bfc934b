# One line for each step. cmake/Steps.cmake explains the words.
add_step(01_naive                         TYPES fp32      NEEDS 7.5  PEAK fma      IDEA "one thread per element of C")
add_step(02_coalescing          PARENT 01 TYPES fp32      NEEDS 7.5  PEAK fma      IDEA "neighbouring lanes read neighbouring addresses")
add_step(03_shared_tiling       PARENT 02 TYPES fp32      NEEDS 7.5  PEAK fma      IDEA "reuse tiles from shared memory")
add_step(04_padding             PARENT 03 TYPES fp32      NEEDS 7.5  PEAK fma      IDEA "lay out tiles and lanes for the banks")
add_step(05_register_blocking   PARENT 04 TYPES fp32      NEEDS 7.5  PEAK fma      IDEA "many outputs per thread")
add_step(06_vectorized          PARENT 05 TYPES fp32      NEEDS 7.5  PEAK fma      IDEA "128-bit loads and stores")
add_step(07_double_buffering    PARENT 06 TYPES fp32      NEEDS 7.5  PEAK fma      IDEA "fetch the next tile while multiplying this one")
add_step(08_warp_tiling         PARENT 07 TYPES fp32      NEEDS 7.5  PEAK fma      IDEA "a warp owns a compact tile")
add_step(09_tensor_cores        PARENT 08 TYPES fp16 bf16 NEEDS 7.5  PEAK tensor   IDEA "tensor cores, through WMMA")
add_step(10_mma                 PARENT 09 TYPES fp16 bf16 NEEDS 7.5  PEAK tensor   IDEA "mma.sync and ldmatrix on a swizzled layout")
add_step(11_async_pipeline      PARENT 10 TYPES fp16 bf16 NEEDS 8.0  PEAK tensor   IDEA "cp.async, several stages deep")
add_step(12_block_swizzle       PARENT 11 TYPES fp16 bf16 NEEDS 8.0  PEAK tensor   IDEA "order the blocks for L2")
add_step(13_tma                 PARENT 12 TYPES fp16 bf16 NEEDS 9.0  PEAK tensor   IDEA "TMA and mbarrier")
add_step(14_wgmma               PARENT 13 TYPES fp16 bf16 NEEDS 9.0a PEAK tensor   IDEA "asynchronous warpgroup MMA")
add_step(15_warp_specialization PARENT 14 TYPES fp16 bf16 NEEDS 9.0a PEAK tensor   IDEA "producer and consumer warps")
add_step(16_persistent          PARENT 15 TYPES fp16 bf16 NEEDS 9.0a PEAK tensor   IDEA "one block per SM, with many tiles")
add_step(17_tma_store           PARENT 16 TYPES fp16 bf16 NEEDS 9.0a PEAK tensor   IDEA "write C through shared memory")
add_step(18_clusters            PARENT 17 TYPES fp16 bf16 NEEDS 9.0a PEAK tensor   IDEA "multicast a tile to neighbouring SMs")
add_step(19_split_k             PARENT 18 TYPES fp16 bf16 NEEDS 9.0a PEAK tensor   IDEA "fill the GPU when C has few tiles")
add_step(20_split_precision     PARENT 18 TYPES fp32      NEEDS 9.0a PEAK tensor/6 IDEA "FP32 accuracy from tensor cores")
add_step(21_tile_choice         PARENT 08 TYPES fp32      NEEDS 7.5  PEAK fma      IDEA "choose the tile by the shape")
add_step(22_portable            PARENT 12 TYPES fp16 bf16 NEEDS 8.0  PEAK tensor   IDEA "keep mma.sync fed, on any card from Ampere on")
add_step(23_transposes          PARENT 22 TYPES fp16 bf16 NEEDS 8.0  PEAK tensor   IDEA "either operand in either order, with no copy"
         OP matmul FIELDS layout)
add_step(24_batches             PARENT 23 TYPES fp16 bf16 NEEDS 8.0  PEAK tensor   IDEA "many products in one launch"
         OP matmul FIELDS layout batch batching)
add_step(25_epilogues           PARENT 24 TYPES fp16 bf16 NEEDS 8.0  PEAK tensor   IDEA "finish the layer while the sums are in registers"
         OP matmul FIELDS layout batch batching epilogue output)
add_step(26_ping_pong           PARENT 19 TYPES fp16 bf16 NEEDS 9.0a PEAK tensor   IDEA "one consumer multiplies while the other finishes"
         OP matmul FIELDS layout batch batching epilogue output)
add_step(27_fp8                 PARENT 19 TYPES fp8       NEEDS 9.0a PEAK fp8      IDEA "8-bit operands with scales, and sums promoted to FP32"
         OP fp8)
add_step(28_int4                PARENT 23 TYPES fp16 bf16 NEEDS 8.0  PEAK tensor   IDEA "4-bit weights, widened in registers"
         OP int4_linear)
add_step(29_attention           PARENT 24 TYPES fp16 bf16 NEEDS 8.0  PEAK tensor   IDEA "two products and an online softmax, with nothing written between"
         OP attention)
add_step(30_hopper_attention    PARENT 29 TYPES fp16 bf16 NEEDS 9.0a PEAK tensor   IDEA "run the softmax under the products"
         OP attention FIELDS from_end)
add_step(31_stream_k            PARENT 25 TYPES fp16 bf16 NEEDS 8.0  PEAK tensor   IDEA "share out the work along K, so that every SM has the same amount"
         OP matmul FIELDS layout batch batching epilogue output)
add_step(32_grouped             PARENT 24 TYPES fp16 bf16 NEEDS 8.0  PEAK tensor   IDEA "products of unequal sizes in one launch, with the sizes on the GPU"
         OP grouped)
add_step(33_tensor_memory       PARENT 15 TYPES fp16 bf16 NEEDS 10.0a PEAK tensor  IDEA "tcgen05: one thread multiplies, into tensor memory (never run on a GPU)")
add_step(34_block_pairs         PARENT 33 TYPES fp16 bf16 NEEDS 10.0a PEAK tensor  IDEA "two SMs on one tile, and an epilogue under the next mainloop (never run on a GPU)")
