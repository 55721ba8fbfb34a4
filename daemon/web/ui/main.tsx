import { h, render } from "preact";
import "./style/base.css";

render(<h1>sparkwatch</h1>, document.body);
