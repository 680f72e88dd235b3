      SUBROUTINE COUNT_TO(N, WORD)
C     Fixed form, with a common block and a computed jump.
      CHARACTER*(*) WORD
      COMPLEX Z
      COMMON /STATE/ Z, K
      DO 10 I = 1,
     &    N
   10 Z = Z * CMPLX(I, LEN(WORD))
      GO TO (20, 30), K
   20 K = (K + 1) * 2
   30 END
