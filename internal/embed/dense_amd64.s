#include "textflag.h"

// Multiplies the eight weights at W with those of each of the three rows.
#define STEP(W, A, B, C) \
	VMOVUPS     (W)(AX*4), Y15; \
	VFMADD231PS Y15, Y12, A;    \
	VFMADD231PS Y15, Y13, B;    \
	VFMADD231PS Y15, Y14, C

// Stores the sum of each of four registers. LOW is the lower half of A.
#define STORE(A, B, C, D, LOW, OFFSET) \
	VHADDPS      B, A, A;       \
	VHADDPS      D, C, C;       \
	VHADDPS      C, A, A;       \
	VEXTRACTF128 $1, A, X12;    \
	VADDPS       X12, LOW, LOW; \
	VMOVUPS      LOW, OFFSET(DI)

// func dots(sums *[3][4]float32, a, b, c, w *float32, n int)
TEXT ·dots(SB), NOSPLIT, $0-48
	MOVQ sums+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), BX
	MOVQ c+24(FP), DX
	MOVQ w+32(FP), R8
	MOVQ n+40(FP), CX
	LEAQ (R8)(CX*4), R9
	LEAQ (R9)(CX*4), R10
	LEAQ (R10)(CX*4), R11
	LEAQ (R11)(CX*4), R12 // the next four rows, which are fetched from memory meanwhile
	XORQ AX, AX
	VZEROALL

loop:
	PREFETCHT1 (R12)
	PREFETCHT1 64(R12)
	ADDQ       $128, R12

	VMOVUPS (SI)(AX*4), Y12
	VMOVUPS (BX)(AX*4), Y13
	VMOVUPS (DX)(AX*4), Y14
	STEP(R8, Y0, Y4, Y8)
	STEP(R9, Y1, Y5, Y9)
	STEP(R10, Y2, Y6, Y10)
	STEP(R11, Y3, Y7, Y11)
	ADDQ $8, AX
	CMPQ AX, CX
	JLT  loop

	STORE(Y0, Y1, Y2, Y3, X0, 0)
	STORE(Y4, Y5, Y6, Y7, X4, 16)
	STORE(Y8, Y9, Y10, Y11, X8, 32)
	VZEROUPPER
	RET
