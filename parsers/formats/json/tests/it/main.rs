mod choosing;
mod differential;
mod reading;
mod shapes;
