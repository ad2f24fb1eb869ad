fn main() {
    let lines = std::io::stdin().lines();
    println!("{}", lines.map(|line| line.unwrap().trim().parse::<i64>().unwrap()).sum::<i64>());
}
