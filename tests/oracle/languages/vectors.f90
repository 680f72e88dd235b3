module vectors
  implicit none
  private
  public :: norm, point
  type point
    real, allocatable :: x(:)
  contains
    procedure :: rank => point_rank
  end type
contains
  pure real function norm(a)
    real, intent(in) :: a(:, :)
    norm = sqrt(sum(square(a)))
  contains
    elemental real function square(v)
      real, intent(in) :: v
      square = v * v
    end function
  end function

  integer function point_rank(p)
    class(point), intent(in) :: p
    point_rank = size(p%x)
  end function
end module
