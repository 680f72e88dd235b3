subroutine explicit(n, m, l, lda, a, c)
  integer :: n, m, l, lda, i, j, k
  real :: a(lda, *), c(n, m, l)
  do j = 1, m  ! expect: is_parallel=1
    do i = 2, n  ! expect: is_parallel=0
      a(i, j) = a(i - 1, j) * 2
    end do
  end do
  do k = 1, l  ! expect: is_parallel=1
    do j = 2, m  ! expect: is_parallel=0
      do i = 1, n  ! expect: is_parallel=1
        c(i, j, k) = c(i, j - 1, k) * 2
      end do
    end do
  end do
end subroutine

subroutine assumed(b, v)
  real :: b(:, :), v(:)
  integer :: i, j
  do j = 1, size(b, 2) - 1  ! expect: is_parallel=0
    do i = 1, size(b, 1)  ! expect: is_parallel=1
      b(i, j + 1) = b(i, j) + v(i)
    end do
  end do
  do i = 1, size(v)  ! expect: is_parallel=1
    v(i) = v(i) * 2
  end do
end subroutine

subroutine allocated(n, w)
  integer :: n, i, j
  real, allocatable :: w(:, :)
  do j = 1, n  ! expect: is_parallel=1
    do i = 2, n  ! expect: is_parallel=0
      w(i, j) = w(i - 1, j) * 2
    end do
  end do
end subroutine

subroutine flattened(n, lda, a)
  integer :: n, lda, i, j
  real :: a(*)
  do j = 0, n  ! expect: is_parallel=0
    do i = 1, n  ! expect: is_parallel=1
      a(i + j * lda) = j
    end do
  end do
end subroutine
