fn main() {
    panic!("no sum");
}
