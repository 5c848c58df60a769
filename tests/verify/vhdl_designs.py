"""Neurons in VHDL, as students write them. But for the learner, each fires if 3a - 2b + 1 > 0."""

from pathlib import Path

LIBRARIES = "library ieee; use ieee.std_logic_1164.all; use ieee.numeric_std.all;"


def saved(text, name="design.vhd"):
    Path(name).write_text(text)
    return name


def combinational(*, x="signed(3 downto 0)", number="to_integer({})", y="std_logic", rule="> 0"):
    results = {"boolean": ("true", "false"), "integer": ("1", "0")}.get(
        y.split()[0], ("'1'", "'0'")
    )
    return saved(f"""{LIBRARIES}
        ENTITY Neuron IS PORT (A, B : IN {x}; Output : OUT {y}); END ENTITY;
        ARCHITECTURE Plain OF Neuron IS BEGIN
          Output <= {results[0]} WHEN 3*{number.format("A")} - 2*{number.format("B")} + 1 {rule}
            ELSE {results[1]};
        END;""")


def synopsys():
    """With the old libraries, a delay, a report, and a name that VHDL-2008 reserves."""
    return saved("""
        library ieee; use ieee.std_logic_1164.all, ieee.std_logic_arith.all;
        entity neuron is port (a, b : in signed(3 downto 0); output : inout std_logic); end;
        architecture old of neuron is
          signal force : integer := 0;
        begin
          force <= 3 * conv_integer(a) - 2 * conv_integer(b) + 1 after 2 ns;
          output <= '1' when force > 0 else '0';
          assert force < 9 report "a large net" severity note;
        end;""")


def accumulator(*, last=1, net="integer"):
    """Three files, the top first. Its loop takes a product a clock, from an array of inputs."""
    top = f"""{LIBRARIES} use work.types.all;
        entity neuron is
          port (CLK, RESET, START : in std_logic; x : in inputs; state : buffer states;
                net : out integer; y, DONE : out std_logic);
        end;
        architecture machine of neuron is
          component product port (x : in input; w : in integer; p : out integer); end component;
          signal k : natural range 0 to 1;
          signal sum : {net} := 0;
          signal p, w : integer := 0;
          signal chosen : input;
        begin
          chosen <= x(k);
          w <= to_integer(shift_right(WEIGHTS(k), 2));
          multiplier : product port map (chosen, w, p);
          net <= sum;
          process (CLK, RESET) begin
            if RESET = '1' then state <= IDLE; DONE <= '0'; y <= '0';
            elsif rising_edge(CLK) then
              DONE <= '0';
              case state is
                when IDLE => if START = '1' then sum <= 1; k <= 0; state <= ADD; end if;
                when ADD =>
                  sum <= sum + p;
                  if k = {last} then state <= DECIDE; else k <= k + 1; end if;
                when others =>
                  if sum > 0 then y <= '1'; else y <= '0'; end if;
                  DONE <= '1'; state <= IDLE;
              end case;
            end if;
          end process;
        end;"""
    product = """use work.types.all;
        entity product is port (x : in input; w : in integer; p : out integer); end;
        architecture plain of product is begin p <= x * w; end;"""
    types = f"""{LIBRARIES}
        package types is
          subtype input is integer range -100 to 100;
          type inputs is array (0 to 1) of input;
          type states is (IDLE, ADD, DECIDE);
          type words is array (0 to 1) of signed(7 downto 0);
          constant WEIGHTS : words := (to_signed(12, 8), to_signed(-8, 8));
        end;"""
    files = {"top.vhd": top, "product.VHD": product, "types.vhdl": types}
    return [word for name, text in files.items() for word in ("--verilog", saved(text, name))]


def learner(*, bias_step=1):
    """Q4.0 inputs, Q6.0 weights, and a result on the next clock."""
    return saved(f"""{LIBRARIES}
        entity tlu_core is
          port (clk, rst, i_valid, i_target, i_learn : in std_logic;
                i_x : in std_logic_vector(7 downto 0); o_class : out std_logic);
        end;
        architecture rtl of tlu_core is
          function kept(w : integer) return integer is begin
            return maximum(-32, minimum(31, w));
          end;
        begin
          process
            variable a, b, u, v, bias, error : integer;
          begin
            wait until rising_edge(clk);
            a := to_integer(signed(i_x(3 downto 0)));
            b := to_integer(signed(i_x(7 downto 4)));
            if rst then u := 0; v := 0; bias := 0; end if;
            o_class <= '1' when u*a + v*b + bias > 0 else '0';
            error := boolean'pos(i_target = '1') - boolean'pos(u*a + v*b + bias > 0);
            if i_valid and i_learn and not rst then
              u := kept(u + error*a); v := kept(v + error*b);
              bias := kept(bias + error*{bias_step});
            end if;
          end process;
        end;""")
