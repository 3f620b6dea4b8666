"""Sign solvers: choose s in {-1, +1}^n so that |e + sum s_i v_i| is small."""
