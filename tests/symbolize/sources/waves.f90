module ocean
contains
  subroutine advance(steps)
    integer :: steps
    call inner()
  contains
    subroutine inner()
      print *, steps
    end subroutine
  end subroutine
end module

program waves
  use ocean
  call advance(3)
end program
