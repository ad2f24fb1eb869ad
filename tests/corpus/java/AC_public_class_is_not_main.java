package contest;

import java.util.Scanner;

// public class Main {
class Adder {
    static long add(long a, long b, int depth) { return depth == 0 ? a + b : add(a, b, depth - 1); }
}

public class Sum {
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        byte[] most = new byte[45 << 20];
        java.util.Arrays.fill(most, (byte) 1);
        System.out.println(Adder.add(in.nextLong(), in.nextLong(), 100_000) * most[7]);
    }
}
