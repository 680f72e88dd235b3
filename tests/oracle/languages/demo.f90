program demo
  use vectors
  real :: a(3, 3)
  character(8) :: word
  type(point) :: p
  read *, a, word
  p%x = a(:, 1)
  select case (word)
  case ("norm")
    print *, norm(a)
  case default
    call count_to(p%rank(), word)
  end select
end program
