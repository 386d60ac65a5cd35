// For benchmarks/replay.py, which supplies `count` and `save`.
import { Button, Checkbox, Form, Input } from "antd";
import { useState } from "react";
import { createRoot } from "react-dom/client";

function Page() {
  const [status, setStatus] = useState("");
  return (
    <Form colon={false} onFinish={async (values) => setStatus(await save(values))}>
      {[...Array(count).keys()].map((n) => (
        <div key={n}>
          <Form.Item name={`t${n}`} label={`Field ${n}`} rules={[{ min: 3 }]}><Input /></Form.Item>
          <Form.Item name={`c${n}`} valuePropName="checked"><Checkbox>{`Option ${n}`}</Checkbox></Form.Item>
        </div>
      ))}
      <Button htmlType="submit">Submit</Button>
      <p role="status">{status}</p>
    </Form>
  );
}

createRoot(document.querySelector("main")).render(<Page />);
