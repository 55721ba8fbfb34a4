// The part of dagre that the layout uses. Debian has no types for it.
declare module "dagre" {
  export interface Point {
    x: number;
    y: number;
  }

  // Placed by its centre.
  export interface Box extends Point {
    width: number;
    height: number;
  }

  export namespace graphlib {
    class Graph {
      setGraph(options: Record<string, string | number>): void;
      setNode(name: string, size: Partial<Box>): void;
      setEdge(from: string, to: string, options: object): void;
      graph(): { width: number; height: number };
      node(name: string): Box;
      edge(from: string, to: string): { points: Point[] };
    }
  }

  export function layout(graph: graphlib.Graph): void;
}
