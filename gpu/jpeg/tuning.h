/* What can be tuned in the JPEG decoder, each with -D; only the rounds concern nvcc too. None changes a
 * pixel. */
#pragma once

/* A span has about this many of the frame's average MCUs, because a wrong guess takes a few to fall into
 * step. Longer spans are decoded again less often, and shorter ones give a lone frame more threads. */
#ifndef FS_JPEG_SPAN_MCUS
#define FS_JPEG_SPAN_MCUS 4
#endif
#ifndef FS_JPEG_LEAST_SPAN_BITS
#define FS_JPEG_LEAST_SPAN_BITS 512
#endif
#ifndef FS_JPEG_MOST_SPAN_BITS
#define FS_JPEG_MOST_SPAN_BITS 4096
#endif

/* Rounds within tiles, and as many again across them, before a frame is declined. */
#ifndef FS_JPEG_ROUNDS
#define FS_JPEG_ROUNDS 32
#endif
