mod choosing;
mod differential;
mod reading;
