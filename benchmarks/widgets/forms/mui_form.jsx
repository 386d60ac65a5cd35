// For benchmarks/replay.py, which supplies `count` and `save`.
import { Button, Checkbox, FormControlLabel, TextField } from "@mui/material";
import { useState } from "react";
import { createRoot } from "react-dom/client";

function Form() {
  const [values, setValues] = useState({});
  const [status, setStatus] = useState("");
  const set = (name, value) => setValues({ ...values, [name]: value });
  const submit = async (event) => {
    event.preventDefault();
    setStatus(await save(values));
  };
  return (
    <form onSubmit={submit}>
      {[...Array(count).keys()].map((n) => (
        <div key={n}>
          <TextField size="small" margin="dense" label={`Field ${n}`} value={values[`t${n}`] ?? ""}
            onChange={(event) => set(`t${n}`, event.target.value)} />
          <FormControlLabel label={`Option ${n}`}
            control={<Checkbox checked={!!values[`c${n}`]} onChange={(event) => set(`c${n}`, event.target.checked)} />} />
        </div>
      ))}
      <Button type="submit">Submit</Button>
      <p role="status">{status}</p>
    </form>
  );
}

createRoot(document.querySelector("main")).render(<Form />);
